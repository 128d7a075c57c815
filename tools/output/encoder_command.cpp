#include "tools/output/encoder_command.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <sstream>

#include "core/runtime/arguments.h"
#include "tools/output/encoder_choice.h"

namespace seamline::output {
namespace {

/// Many players and streaming services take no larger H.264.
constexpr int longest_side_on_air = 4096;

EncoderSettings settings_of(const EncoderOptions& options) {
  // The size for a trial, if none is given, is one that every encoder takes.
  EncoderSettings settings{.wanted = options.encoder,
                           .width = 640,
                           .height = 360,
                           .fps = parse_fps(options.fps),
                           .quality = options.quality,
                           .kilobits = parse_kilobits(options.bitrate),
                           .live = options.live};
  if (settings.wanted.empty()) settings.wanted = options.hdr ? "h265" : "h264";
  if (options.size.empty()) return settings;
  std::istringstream size(options.size);
  char by = 0;
  size >> settings.width >> by >> settings.height;
  if (!size || !size.eof() || by != 'x' || settings.width != even_side(settings.width) ||
      settings.height != even_side(settings.height)) {
    refuse("--size must be two even numbers, like 1920x1080, not '" + options.size + "'");
  }
  return settings;
}

std::string source_caps(const Encoding& encoding, const EncoderSettings& settings, bool any_size) {
  std::string width = std::to_string(settings.width);
  std::string height = std::to_string(settings.height);
  if (any_size) {
    int longest = longest_side_of(*encoding.encoder);
    if (settings.live && encoding.encoder->codec == "h264") {
      longest = std::min(longest, longest_side_on_air);
    }
    width = height = "[2," + std::to_string(longest) + ",2]";
  }
  std::string text = raw_caps(encoding) + ",width=" + width + ",height=" + height;
  if (const auto [frames, seconds] = settings.fps; frames > 0) {
    text += ",framerate=" + std::to_string(frames) + '/' + std::to_string(seconds);
  }
  return text;
}

}  // namespace

void print_encoder(const EncoderOptions& options) {
  // Jetson's libraries print on stdout, where their words would become part of the pipeline.
  const int result = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  gst_init(nullptr, nullptr);
  const EncoderSettings settings = settings_of(options);
  const EncoderChoice choice =
      EncoderChooser(settings).choose({.hdr = options.hdr, .needs_labels = options.hdr});
  if (!choice.shortfall.empty()) refuse(choice.shortfall + choice.passed_over);
  Encoding encoding{choice.encoder, choice.deep};
  if (settings.fps.first > 0) encoding.fps = 1.0 * settings.fps.first / settings.fps.second;

  std::string text =
      options.convert ? "videoconvert" : source_caps(encoding, settings, options.size.empty());
  text += " ! queue ! " + encoder_description(encoding, settings);
  // A player may join at any key frame.
  if (options.live && text.ends_with("parse")) text += " config-interval=-1";
  if (!options.quiet) {
    if (!choice.passed_over.empty()) {
      std::cerr << "These encoders are passed over:" << choice.passed_over << '\n';
    }
    std::cerr << "Encoding with " << choice.encoder->element << ".\n";
  }
  if (dprintf(result, "%s\n", text.c_str()) < 0) refuse("The result cannot be printed");
  close(result);
}

}  // namespace seamline::output

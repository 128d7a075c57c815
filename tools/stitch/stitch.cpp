#include "tools/stitch/stitch.h"

#include <charconv>
#include <csignal>
#include <iostream>

#include "core/arguments.h"
#include "core/atomic_file.h"
#include "core/panorama_model.h"
#include "gst/uris.h"
#include "seamline/stitcher.h"
#include "tools/output/video_encoder.h"
#include "tools/plugin.h"
#include "tools/properties.h"
#include "tools/stitch/inputs.h"
#include "tools/stitch/recorder.h"

namespace seamline::stitch {
namespace {

using commands::assign_property;
using commands::property_text;
using output::even_side;

volatile std::sig_atomic_t caught_signal = 0;

/// A second Ctrl-C does no more than the first: it could cost the whole recording.
void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int number) { caught_signal = number; };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // For nohup.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void check_cameras(const Options& options, const Rig& rig) {
  if (std::error_code missing; std::filesystem::equivalent(options.rig, options.output, missing)) {
    refuse("The rig " + options.rig + " is also the output: name another with -o");
  }
  if (options.add_cameras) return;
  const int inputs = rig.input_count();
  if (std::ssize(options.cameras) != inputs) {
    refuse("The rig has " + std::to_string(inputs) + " input(s), and " +
           std::to_string(options.cameras.size()) + " were given");
  }
  if (options.audio_camera >= inputs) {
    refuse("--audio-camera is " + std::to_string(options.audio_camera) +
           ", and the last camera is " + std::to_string(inputs - 1));
  }
  check_recordings(options.cameras, options.output);
}

/// Returns the stitchmask.
GstElement* add_source(Recorder& recorder, const Options& options) {
  if (options.add_cameras) return options.add_cameras(recorder.pipeline());
  GstElement* source = recorder.add("stitchsrc");
  g_object_set(source, "audio-camera", options.audio_camera, nullptr);
  gst::set_uris(source, options.cameras);
  return gst::adopt(gst_bin_get_by_name(GST_BIN(source), "stitch")).get();
}

/// Returns those that are for the encoder.
std::vector<std::string> set_properties(GstElement* stitch, const Options& options) {
  // A file has no viewer waiting, so live cameras get plenty of time.
  g_object_set(stitch, "rig", options.rig.c_str(), "latency", 2 * GST_SECOND, nullptr);
  constexpr std::string_view prefix = "encoder::";
  std::vector<std::string> for_encoder;
  for (const std::string& assignment : options.properties) {
    if (assignment.starts_with("rig")) refuse("The rig is set with --rig");
    if (assignment.starts_with(prefix)) {
      for_encoder.push_back(assignment.substr(prefix.size()));
    } else {
      assign_property(stitch, assignment);
    }
  }
  return for_encoder;
}

Framing framing_of(GstElement* stitch) {
  Framing framing{.projection = property_text(stitch, "projection")};
  g_object_get(stitch, "crop", &framing.crop, "yaw", &framing.look.yaw, "pitch",
               &framing.look.pitch, "roll", &framing.look.roll, "fov", &framing.look.fov, nullptr);
  return framing;
}

Size choose_size(const std::string& text, Size natural, bool even) {
  if (text.empty()) return natural;
  Size size{};
  const char* const end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, size.width).ptr;
  if (rest == end) {
    size.height = even_side(std::min(1.0 * size.width * natural.height / natural.width + 1, 1e9));
  } else if (*rest == 'x' || *rest == 'X') {
    rest = std::from_chars(rest + 1, end, size.height).ptr;
  }
  if (rest != end || size.width < 1 || size.height < 1) {
    refuse("--size must be like 3840x1920 or 3840, not '" + text + "'");
  }
  check_size(size.width, size.height, "The panorama");
  if (even && (size.width % 2 != 0 || size.height % 2 != 0)) {
    refuse("A video's sides must be even, as in --size " +
           size_text(even_side(size.width), even_side(size.height)));
  }
  return size;
}

/// Seconds that the panorama will last, or 0 if that is not known.
double expected_seconds(GstElement* stitch, const Options& options) {
  gint64 length = 0;
  gst_element_query_duration(stitch, GST_FORMAT_TIME, &length);
  if (length <= 0) return options.seconds;
  return options.seconds > 0 ? std::min(options.seconds, 1e-9 * length) : 1e-9 * length;
}

/// Runs to the end of the file. Returns the signal that came before that, or 0.
int follow(Recorder& recorder, GstElement* stitch, const Options& options,
           const CameraWatch& cameras, Console& console) {
  const auto see = [&](GstMessage* message) {
    cameras.see(message, console);
    if (const auto note = output::encoder_note(message)) console.note(*note);
    if (message->type != GST_MESSAGE_WARNING) return;
    GError* warning = nullptr;
    gst_message_parse_warning(message, &warning, nullptr);
    console.warn(gst::adopt(warning)->message);
  };
  constexpr int patience_seconds = 30;
  const gint64 deadline = g_get_monotonic_time() + patience_seconds * G_USEC_PER_SEC;
  int signal = 0;
  // Recordings also end when the output does. An error that ends them is on the bus by then.
  const auto early_end = [&] {
    return recorder.has_limit() || caught_signal != 0 ? "" : cameras.early_end();
  };
  for (std::string fault; recorder.wait(see); fault = early_end()) {
    if (!fault.empty()) refuse(fault);
    if (recorder.frames() == 0) {
      if (caught_signal != 0) refuse("Interrupted before the first frame, so nothing was written");
      if (recorder.is_live() && g_get_monotonic_time() > deadline) {
        refuse("No camera has given a frame in " + std::to_string(patience_seconds) + " seconds");
      }
    } else if (signal == 0 && caught_signal != 0) {
      signal = caught_signal;
      console.note("Interrupted: finishing the file");
      recorder.end();
    } else if (signal == 0) {
      console.progress(recorder.seconds(), expected_seconds(stitch, options));
    }
  }
  if (const std::string fault = early_end(); !fault.empty()) refuse(fault);
  if (recorder.frames() == 0) refuse("The cameras gave no frame");
  cameras.warn_of_damage(console);
  console.erase_bar();
  return signal;
}

}  // namespace

int run(const Options& options) {
  commands::load_plugin();
  Console console(options.quiet);
  const Rig rig = read_rig(options.rig);
  check_cameras(options, rig);
  const Container& container = container_of(options.output);
  const bool is_video = container.muxer != nullptr;

  CameraWatch cameras;
  std::optional<AtomicFile> output;
  Recorder recorder;
  GstElement* stitch = add_source(recorder, options);
  cameras.watch(stitch, options.cameras);
  output::EncoderSettings encoding{.codecs = std::string(container.codecs),
                                   .container = std::string(container.extension),
                                   .wanted = options.encoder,
                                   .fps = output::parse_fps(options.fps),
                                   .quality = options.quality,
                                   .kilobits = output::parse_kilobits(options.bitrate),
                                   .properties = set_properties(stitch, options)};
  const Framing framing = framing_of(stitch);
  const Size size = choose_size(options.size, framed_size(rig, framing), is_video);
  encoding.width = size.width;
  encoding.height = size.height;
  const bool is_sphere = shows_whole_sphere(rig, framing, size.width, size.height);

  catch_signals();
  output.emplace(options.output);
  const auto encoder = output::make_video_encoder(encoding);
  const Recipe recipe{
      .container = &container, .encoder = encoder.get(), .seconds = options.seconds};
  const bool wants_sound = is_video && !options.no_audio && !options.add_cameras;
  const SoundEncoder* sound = wants_sound ? sound_encoder_for(container) : nullptr;
  if (wants_sound && sound == nullptr) {
    console.warn("There will be no sound: GStreamer lacks audiomixer, or an encoder for it");
  }

  int signal = 0;
  try {
    recorder.start(options.add_cameras ? stitch : GST_ELEMENT(GST_ELEMENT_PARENT(stitch)), recipe,
                   sound, output->draft());
    signal = follow(recorder, stitch, options, cameras, console);
  } catch (const WriteError& error) {
    output->fail(error.what());
  }
  std::string summary = size_text(size.width, size.height);
  if (is_video) {
    summary += ", " + time_text(recorder.seconds());
    summary += recorder.has_sound() ? ", sound" : ", no sound";
  }
  const std::string backend = property_text(stitch, "active-backend");
  // A signal is the usual end of a live stream.
  const int status = signal != 0 && !recorder.is_live() ? 128 + signal : 0;

  if (is_sphere && container.mark_as_sphere != nullptr) {
    try {
      container.mark_as_sphere(output->draft(), size.width, size.height);
    } catch (const std::runtime_error& error) {
      output->fail(error.what());
    }
    summary += ", 360 metadata";
  } else {
    summary += is_sphere ? ", no 360 metadata in this format" : ", flat";
  }
  output->keep();
  // Closing a source may still wait, as for a pipe that nobody writes to.
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  if (!options.quiet) {
    std::cout << "Wrote " << options.output << " (" << summary << ") with the " << backend
              << " back end.\n"
              << std::flush;
  }
  return status;
}

}  // namespace seamline::stitch

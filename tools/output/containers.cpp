#include "tools/output/containers.h"

#include <array>

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"
#include "tools/output/spherical.h"

namespace seamline::output {
namespace {

// Opus comes first in Matroska, whose muxer cannot tell players to skip AAC's priming.
constexpr std::array<Container, 9> containers{{
    {".mp4", Layout::mp4, "mp4mux force-create-timecode-trak=true", " h264 h265 aac opus ",
     mark_mp4_as_sphere},
    {".mov", Layout::mp4, "qtmux", " h264 h265 prores aac mp3 ", mark_mp4_as_sphere},
    {".mkv", Layout::matroska, "matroskamux offset-to-zero=true", " h264 h265 vp9 opus aac ",
     mark_matroska_as_sphere},
    {".webm", Layout::matroska, "webmmux offset-to-zero=true", " vp9 opus ",
     mark_matroska_as_sphere},
    {".jpg", Layout::picture, nullptr, " jpeg "},
    {".jpeg", Layout::picture, nullptr, " jpeg "},
    {".png", Layout::picture, nullptr, " png "},
    {".tif", Layout::picture, nullptr, " tiff "},
    {".tiff", Layout::picture, nullptr, " tiff "},
}};

constexpr std::array<SoundEncoder, 5> sound_encoders{{
    {"avenc_aac", "aac", "bitrate=192000", 1024},
    {"fdkaacenc", "aac", "bitrate=192000", 2048},
    {"voaacenc", "aac", "bitrate=192000", 1600},
    {"opusenc", "opus", "bitrate=160000", 0},
    {"lamemp3enc", "mp3", "target=bitrate bitrate=192 cbr=true", 1105},
}};

bool has_element(const char* factory) {
  return gst::adopt(gst_element_factory_find(factory)) != nullptr;
}

}  // namespace

const Container& container_of(const std::string& file) {
  // Further messages would repeat it, with any stream key.
  if (gst_uri_is_valid(file.c_str()) && file.find("://") != std::string::npos) {
    refuse("The output must be a file's name, not a URI");
  }
  const std::string name = gst::take_string(g_ascii_strdown(file.c_str(), -1));
  std::string known;
  for (const Container& container : containers) {
    if (name.ends_with(container.extension)) return container;
    known.append(" ").append(container.extension);
  }
  refuse("The output's name must end in one of" + known);
}

const SoundEncoder* sound_encoder_for(const Container& container) {
  if (!has_element("audiomixer")) return nullptr;
  const SoundEncoder* best = nullptr;
  std::size_t best_place = std::string_view::npos;
  for (const SoundEncoder& encoder : sound_encoders) {
    const std::size_t place = container.codecs.find(' ' + std::string(encoder.codec) + ' ');
    if (place >= best_place || !has_element(encoder.element)) continue;
    best = &encoder;
    best_place = place;
  }
  return best;
}

}  // namespace seamline::output

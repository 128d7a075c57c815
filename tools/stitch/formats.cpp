#include "tools/stitch/formats.h"

#include <array>

#include "core/arguments.h"
#include "gst/owned.h"
#include "tools/stitch/spherical.h"

namespace seamline::stitch {
namespace {

constexpr std::array<Container, 7> containers{{
    {".mp4", "mp4mux", " h264 h265 aac opus ", mark_mp4_as_sphere},
    {".mov", "qtmux", " h264 h265 aac mp3 ", mark_mp4_as_sphere},
    {".mkv", "matroskamux offset-to-zero=true", " h264 h265 vp9 aac opus ",
     mark_matroska_as_sphere},
    {".webm", "webmmux offset-to-zero=true", " vp9 opus ", mark_matroska_as_sphere},
    {".jpg", nullptr, " jpeg ", mark_jpeg_as_sphere},
    {".jpeg", nullptr, " jpeg ", mark_jpeg_as_sphere},
    {".png", nullptr, " png ", nullptr},
}};

constexpr std::array<SoundEncoder, 5> sound_encoders{{
    {"avenc_aac", "aac", "bitrate=192000", 1024},
    {"fdkaacenc", "aac", "bitrate=192000", 2048},
    {"voaacenc", "aac", "bitrate=192000", 1600},
    {"opusenc", "opus", "bitrate=160000", 0},
    {"lamemp3enc", "mp3", "target=bitrate bitrate=192 cbr=true", 1105},
}};

}  // namespace

bool Container::holds(std::string_view codec) const {
  return codecs.find(' ' + std::string(codec) + ' ') != std::string_view::npos;
}

const Container& container_of(const std::string& file) {
  const std::string name = gst::take_string(g_ascii_strdown(file.c_str(), -1));
  std::string known;
  for (const Container& container : containers) {
    if (name.ends_with(container.extension)) return container;
    known.append(" ").append(container.extension);
  }
  refuse("The output's name must end in one of" + known);
}

bool has_element(const char* factory) {
  return gst::adopt(gst_element_factory_find(factory)) != nullptr;
}

const SoundEncoder* sound_encoder_for(const Container& container) {
  if (!has_element("audiomixer")) return nullptr;
  for (const SoundEncoder& encoder : sound_encoders) {
    if (container.holds(encoder.codec) && has_element(encoder.element)) return &encoder;
  }
  return nullptr;
}

}  // namespace seamline::stitch

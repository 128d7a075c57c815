// The containers and sound encoders that the command knows.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace seamline::stitch {

struct Container {
  std::string_view extension;
  const char* muxer;        ///< With its properties. Null for a picture.
  std::string_view codecs;  ///< Of video and of sound, each between spaces.
  /// Null if it has no place for 360 metadata.
  void (*mark_as_sphere)(const std::filesystem::path&, int width, int height);

  [[nodiscard]] bool holds(std::string_view codec) const;
};

/// By the extension, in any case. Throws if it is not known.
const Container& container_of(const std::string& file);

struct SoundEncoder {
  const char* element;
  std::string_view codec;
  const char* properties;
  int delay;  ///< Samples that it puts before the sound, without telling the muxer.
};

/// The best that GStreamer has for the container, or null.
const SoundEncoder* sound_encoder_for(const Container& container);

bool has_element(const char* factory);

}  // namespace seamline::stitch

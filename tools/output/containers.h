// The kinds of file that the commands write, and the sound that each takes.
#pragma once

#include <string>
#include <string_view>

#include "core/stitch/view/panorama_model.h"

namespace seamline::output {

enum class Layout { picture, mp4, matroska };

struct Container {
  std::string_view extension;
  Layout layout;
  const char* muxer;        ///< With its properties. Null for a picture.
  std::string_view codecs;  ///< Between spaces: of video, and of sound with the best first.
  /// Puts 360 metadata into the header of a video.
  void (*mark_as_sphere)(std::string& header, const SphereArea& area) = nullptr;

  [[nodiscard]] bool is_video() const { return layout != Layout::picture; }
};

/// By the extension, in any case. Throws if it is not known.
const Container& container_of(const std::string& file);

inline constexpr int sound_rate = 48000;  ///< Samples a second, in every file.

struct SoundEncoder {
  const char* element;
  std::string_view codec;
  const char* properties;
  int delay;  ///< Samples that it puts before the sound, without telling the muxer.
};

/// The best that GStreamer has for the container, or null.
const SoundEncoder* sound_encoder_for(const Container& container);

/// For a master in a .mov.
inline constexpr SoundEncoder uncompressed_sound{"capsfilter", "pcm",
                                                 "caps=audio/x-raw,format=S24LE", 0};

}  // namespace seamline::output

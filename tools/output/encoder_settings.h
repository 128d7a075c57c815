#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace seamline::output {

struct EncoderSettings {
  /// What the container holds, between spaces: of the codecs of known_encoders(). Others are
  /// ignored.
  std::string codecs = " h264 h265 vp9 ";
  std::string container = "video";  ///< Its extension, as in ".mp4".
  std::string wanted;               ///< An element or a codec; empty for the best.
  int width = 0;
  int height = 0;
  std::pair<int, int> fps{};            ///< Frames and seconds; 0 and 0 leave it to the source.
  int quality = 85;                     ///< 1 to 100.
  int bits = 0;                         ///< 8, 10 or 16; 0 is a video's own, and 8 for a picture.
  int kilobits = 0;                     ///< A second. Above 0, it takes the place of the quality.
  std::vector<std::string> properties;  ///< The user's, for the encoder, as "name=value".
  /// Frames leave the encoder at once, and a key frame comes at least every second.
  bool live = false;
  /// If set, it is asked once the video is known, and may say the same.
  std::function<bool()> turns_out_live;
};

/// "40M" or "800k" in kilobits; 0 for no text. Throws if it is no bit rate.
int parse_kilobits(const std::string& text);

/// "30" or "30000/1001"; 0 and 0 for no text. Throws if it is no frame rate.
std::pair<int, int> parse_fps(const std::string& text);

/// The nearest even number below, and at least 2. Encoders halve the size for colour.
int even_side(double pixels);

}  // namespace seamline::output

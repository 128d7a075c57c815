// The video encoders that the commands know, and how each is set up.
#pragma once

#include <span>
#include <string_view>

namespace seamline::output {

/// Lists of "name=value", between spaces. Where versions or drivers differ, "a=1|b=1" is the first
/// that the element takes, and "a=1|" is left out if it does not take it.
///
/// $QUALITY is 1 to 100, and $QP its quantiser. $KBITS and $BITS are the bit rate, and $MODE is cbr
/// live and vbr otherwise. $GOP is the frames in a second.
struct EncoderProperties {
  const char* always = "";
  const char* by_quality = "";
  const char* by_rate = "";
  const char* live = "";
  const char* ten_bits = "";
};

/// What an encoder writes into the stream about primaries, transfer, matrix and range.
enum class ColourLabels { all, matrix_and_range, none };

struct Encoder {
  const char* element;
  std::string_view codec;
  int longest_side;
  EncoderProperties properties;
  const char* format = "NV12";        ///< For 8 bits; null if it takes none.
  const char* deep_format = nullptr;  ///< The same for 10 bits, or for a picture's 16.
  ColourLabels labels = ColourLabels::all;
  const char* uploader = nullptr;    ///< Elements that bring frames into a memory of its own.
  const char* coded_caps = nullptr;  ///< What it must be asked for.

  [[nodiscard]] bool makes_pictures() const {
    return codec == "jpeg" || codec == "png" || codec == "tiff";
  }
  /// True if the mastering display and light level may be missing from its stream.
  [[nodiscard]] bool needs_mastering_sei() const {
    return codec == "h265" && std::string_view(element) != "x265enc";
  }
};

/// The best first.
std::span<const Encoder> known_encoders();

}  // namespace seamline::output

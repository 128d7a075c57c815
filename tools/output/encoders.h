// The video encoders that the commands know.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace seamline::output {

struct Encoder {
  const char* element;
  std::string_view codec;
  int longest_side;
  const char* formats;  ///< That stitchmask may give it. The first is for 8 bits.
  /// Properties for a constant quality, and for a bit rate. See encoder_properties().
  const char* by_quality;
  const char* by_rate;
  const char* converted = nullptr;  ///< What `formats` must become, if it does not take them all.
};

/// The best first.
std::span<const Encoder> known_encoders();

/// For a description, with a quality from 1 to 100, or else with a bit rate.
std::string encoder_properties(const Encoder& encoder, int quality, int kilobits);

}  // namespace seamline::output

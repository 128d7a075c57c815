// An encoder and the elements around it, in gst-launch-1.0's syntax. None of it is the user's text.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>

#include "tools/output/encoder_settings.h"
#include "tools/output/encoders.h"

namespace seamline::output {

/// How one video is to be encoded.
struct Encoding {
  const Encoder* encoder = nullptr;
  bool deep = false;  ///< In 10 bits, or a picture in 16.
  /// Of the frames that come in. Nothing leaves it to the source.
  std::optional<GstVideoColorimetry> colorimetry;
  double fps = 30;  ///< Only spaces the key frames.

  [[nodiscard]] bool is_picture() const { return encoder->makes_pictures(); }
  [[nodiscard]] std::string bits() const { return !deep ? "8" : is_picture() ? "16" : "10"; }
  /// True for a picture whose colours have to become sRGB.
  [[nodiscard]] bool needs_srgb() const;
};

/// What the source must give, but for its size and rate.
std::string raw_caps(const Encoding& encoding);

/// From such frames to parsed video. The parser, if there is one, comes last.
std::string encoder_description(const Encoding& encoding, const EncoderSettings& settings);

}  // namespace seamline::output

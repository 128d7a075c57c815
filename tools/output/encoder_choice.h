#pragma once

#include <map>
#include <string>

#include "tools/output/encoder_description.h"

namespace seamline::output {

/// What the choice needs to know of the video.
struct VideoTraits {
  bool deep = false;          ///< It has more than 8 bits.
  bool hdr = false;           ///< It needs 10 bits, even if the cameras give 8.
  bool needs_labels = false;  ///< It looks wrong if it is taken for BT.709.
};

struct EncoderChoice {
  const Encoder* encoder = nullptr;
  bool deep = false;        ///< In 10 bits, or a picture in 16.
  std::string passed_over;  ///< A line, after a line break, on each better one that did not do.
  std::string shortfall;    ///< What the video loses, as a sentence; empty if nothing.
};

/// Chooses by trial, and tries nothing twice.
class EncoderChooser {
 public:
  explicit EncoderChooser(EncoderSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const EncoderSettings& settings() const { return settings_; }

  /// Of the encoders that work, the best of those that lose the least. Throws if none works.
  EncoderChoice choose(const VideoTraits& video);

 private:
  EncoderSettings settings_;
  std::map<std::pair<const Encoder*, bool>, std::string> faults_;  ///< By encoder and depth.
};

/// What this card can do, if the encoder's pad tells.
int longest_side_of(const Encoder& encoder);

/// "x264enc, which takes up to 16384 pixels a side".
std::string with_limit(const Encoder& encoder);

}  // namespace seamline::output

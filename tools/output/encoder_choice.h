#pragma once

#include <string>

#include "tools/output/encoder_settings.h"
#include "tools/output/encoders.h"

namespace seamline::output {

struct EncoderChoice {
  const Encoder* encoder = nullptr;
  std::string passed_over;  ///< A line, after a line break, on each better one that did not do.
};

/// The best encoder that is seen to work with the settings. Throws if there is none.
EncoderChoice choose_encoder(const EncoderSettings& settings);

/// "x264enc, which takes up to 16384 pixels a side".
std::string with_limit(const Encoder& encoder);

}  // namespace seamline::output

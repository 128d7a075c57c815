// `seamline encoder`: the best encoder that works, as part of a pipeline.
#pragma once

#include <string>

namespace seamline::output {

struct EncoderOptions {
  std::string encoder;  ///< A codec or an element; empty for H.264, or H.265 with `hdr`.
  std::string size;     ///< "1920x1080", or empty for any that fits.
  std::string fps;
  int quality = 85;
  std::string bitrate;
  bool live = false;
  bool hdr = false;
  bool convert = false;  ///< The source cannot give every format, as a decoder cannot.
  bool quiet = false;
};

/// Prints it on stdout, and from then on all else goes to stderr. Throws if no encoder works.
void print_encoder(const EncoderOptions& options);

}  // namespace seamline::output

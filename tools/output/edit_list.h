#pragma once

#include <string>

namespace seamline::output {

/// Makes players of an MP4 movie skip the first samples of its sound track: the encoder's priming,
/// which GStreamer's muxer knows nothing of. The `moov` keeps its size. Throws if it cannot.
void skip_priming(std::string& header, int samples, int sample_rate);

}  // namespace seamline::output

#pragma once

namespace seamline::output {

/// Makes the elements `seamlinetiffenc` and `seamlinepngenc` known to this program. GStreamer has
/// no encoder for colour pictures in 16 bits.
void register_picture_encoders();

}  // namespace seamline::output

#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Flags each packet that the caps list in `streamheader`. FFmpeg's audio decoders wait for the
/// samples of any packet without that flag, and then give each frame the time of the packet before.
/// flacparse leaves it off the comment header that it makes up (1.22 to 1.28).
void flag_stream_headers(GstPad* packets);

}  // namespace seamline::gst

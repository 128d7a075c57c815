// Sends coded video and sound to a server, by RTMP, SRT or RTSP.
#pragma once

#include "gst/input/location.h"
#include "tools/output/live_output.h"

namespace seamline::output {

/// Throws unless it can be streamed to. No error here quotes more of an address than its label.
void check_stream(const gst::Location& server);

/// What its protocol carries, as EncoderSettings::codecs.
std::string_view stream_codecs(const gst::Location& server);

/// A LiveOutput's writer, for one connection. A slow network costs frames, and the delay does not
/// grow.
void send_stream(const gst::Location& server, LiveOutput::Attempt& attempt);

}  // namespace seamline::output

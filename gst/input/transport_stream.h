#pragma once

#include <gst/gst.h>

#include <filesystem>

namespace seamline::gst {

/// Keeps the times of a recording that a new tsdemux reads. By itself it takes any pause of over
/// half a second in the stream's clock for a splice, and makes all that follows early. And if that
/// clock starts half a second late, it gives no times at all.
///
/// `file` is empty unless the recording is local.
void keep_transport_stream_times(GstElement* demuxer, const std::filesystem::path& file);

}  // namespace seamline::gst

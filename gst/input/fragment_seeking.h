#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <functional>

namespace seamline::gst {

/// Hides the index at the end of a fragmented MP4 from a new qtdemux, which then seeks by the
/// fragments' own headers. By the index it lands on fragments that begin with no key frame, and it
/// loses the first fragment or shifts its times (1.22 to 1.28).
///
/// `note_time` is given the time of each track's last fragment, which only the index tells.
void seek_by_fragments(GstElement* demuxer, std::function<void(std::int64_t)> note_time);

}  // namespace seamline::gst

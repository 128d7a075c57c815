#pragma once

#include <gst/gst.h>

#include "gst/input/wiring.h"

namespace seamline::gst {

/// Has a new demuxer read on past the stop of a flushing seek, while its segments still end there.
/// Left alone, it ends at the first key frame after the stop. In an open group of pictures, the
/// frames that come just before that one are stored after it.
void read_past_stops_of_seeks(GstElement* demuxer);

/// Whether that applies to this seek.
bool is_overrun(const Seek& seek);

}  // namespace seamline::gst

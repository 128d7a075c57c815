#pragma once

#include <gst/gst.h>

#include "gst/input/location.h"

namespace seamline::gst {

/// Null if GStreamer has no parsebin.
GstElement* make_parsebin();

/// Sets up a demuxer or parser that parsebin has just added, so that it gives each frame as one
/// packet, at its own time and with its own colours.
void prepare_for_parsing(GstElement* element, const Location& location, unsigned latency_ms);

}  // namespace seamline::gst

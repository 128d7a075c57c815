#pragma once

#include <gst/gst.h>

#include "gst/gobject/owned.h"
#include "gst/input/location.h"

namespace seamline::gst {

/// The element that reads a location, set up for a camera. What the URI's query sets is left as it
/// says. Throws if there is none.
Owned<GstElement> make_source(const Location& location, unsigned latency_ms);

}  // namespace seamline::gst

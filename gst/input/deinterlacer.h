#pragma once

#include <gst/gst.h>

#include "gst/gobject/owned.h"

namespace seamline::gst {

/// Makes one frame of each, from its first field and at its time, so that the rate stays.
Owned<GstElement> make_deinterlacer();

}  // namespace seamline::gst

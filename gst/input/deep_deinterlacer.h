#pragma once

#include <gst/video/video.h>

#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::gst {

/// A chain that does as make_deinterlacer() does, for frames of over 8 bits. GStreamer 1.22's
/// deinterlace takes none.
std::vector<Owned<GstElement>> make_deep_deinterlacer(const GstVideoInfo& frames);

}  // namespace seamline::gst

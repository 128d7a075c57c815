#pragma once

#include <gst/gst.h>

#include "gst/gobject/owned.h"

namespace seamline::depth {

/// An element that makes a binary PLY file of each frame of depth: a point for each pixel that has
/// one, in metres. `pictures` is an appsink with the same frames in RGBA.
gst::Owned<GstElement> make_cloud_encoder(GstElement* pictures);

}  // namespace seamline::depth

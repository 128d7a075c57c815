#pragma once

#include <gst/video/video.h>

namespace seamline::output {

/// Turns an RGBA frame with these primaries and this transfer into sRGB, in place.
void convert_to_srgb(GstVideoFrame& frame, const GstVideoColorimetry& from);

}  // namespace seamline::output

// Brings cameras and outputs that differ in primaries or transfer into one encoding.
#pragma once

#include <gst/video/video.h>

#include "core/image/colour_converter.h"

namespace seamline::gst {

/// True if video in one would look plainly wrong as the other. SDR's usual labels do not.
bool needs_conversion(const GstVideoColorimetry& from, const GstVideoColorimetry& to);

ColourEncoding encoding_of(const GstVideoColorimetry& colorimetry);

}  // namespace seamline::gst

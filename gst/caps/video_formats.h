// The formats of elements that work plane by plane, whatever the planes mean.
#pragma once

#include <gst/video/video.h>

#include "core/operations/add_video.h"
#include "gst/gobject/owned.h"

namespace seamline::gst {

using FormatTest = bool (*)(const GstVideoFormatInfo& format);

/// Template caps with those formats of CUDA memory and of videoflip that pass the test. The 64-bit
/// formats are among them too, to hold sums.
Owned<GstCaps> caps_of_formats(FormatTest passes);

/// How the format's first component is stored; the others are stored alike.
Depth depth_of(const GstVideoFormatInfo& format);

/// How many samples come before a component's first one in its plane.
int lane_of(const GstVideoFormatInfo& format, unsigned component);

/// Whether a sample of more than one byte has its high byte first.
bool is_big_endian(const GstVideoFormatInfo& format);

/// YUY2 and its kin.
bool is_packed_422(const GstVideoFormatInfo& format);

}  // namespace seamline::gst

// What stitchsrc needs of its stitchmask, beyond the properties.
#pragma once

#include <gst/gst.h>

#include <cstdint>

namespace seamline::gst {

/// Nanoseconds added to a sink pad's timestamps: its own and the rig's. 0 while stopped.
std::int64_t stitch_mask_time_offset(GstElement* stitch, GstPad* pad);

/// True once it has drawn its first frame.
bool stitch_mask_is_on_air(GstElement* stitch);
/// Its rig's; 0 until it has started.
int stitch_mask_input_count(GstElement* stitch);

}  // namespace seamline::gst

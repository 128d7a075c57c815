#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(seamline_debug);
#define GST_CAT_DEFAULT seamline_debug

namespace seamline::gst {

inline constexpr const char* authors = "The Seamline authors";

GType gpu_add_get_type();
GType gpu_flip_get_type();
GType gpu_reduce_get_type();
GType scoreboard_get_type();
GType stitch_mask_get_type();
GType stitch_src_get_type();
GType rig_test_src_get_type();
GType stereo_ssd_get_type();

}  // namespace seamline::gst

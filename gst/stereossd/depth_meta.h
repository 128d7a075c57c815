// What stereossd says of the camera that its output belongs to.
#pragma once

#include "core/stereo/camera_info.h"
#include "core/stereo/range_finder.h"
#include "gst/gobject/owned.h"

namespace seamline::gst {

inline constexpr const char* depth_meta_name = "SeamlineDepthMeta";

void register_depth_meta();

/// The value of `camera-info`.
Owned<GstStructure> describe_depth_camera(const DepthCameraInfo& info, const DisparityRange& range);

/// Gives the buffer a meta with those fields.
void add_depth_meta(GstBuffer* buffer, const GstStructure* camera_info);

}  // namespace seamline::gst

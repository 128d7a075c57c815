// The formats of stereossd, and what their samples mean to the core.
#pragma once

#include "core/stereo/stereo_camera.h"
#include "gst/gobject/owned.h"
#include "gst/memory/mapped_frames.h"

namespace seamline::gst {

enum class StereoView { disparity, depth, color };

Owned<GstCaps> stereo_input_caps();
Owned<GstCaps> stereo_output_caps();
Owned<GstCaps> stereo_picture_caps();

/// Fixed caps from `allowed` that can hold the view, with the size and rate of `input`. Throws if
/// there are none.
Owned<GstCaps> choose_stereo_caps(const GstCaps* allowed, StereoView view,
                                  const GstVideoInfo& input, bool prefer_cuda);

LumaSource luma_source(const MappedFrames::ConstPlanes& planes, const GstVideoInfo& info);
ColourSource colour_source(const MappedFrames::ConstPlanes& planes, const GstVideoInfo& info);

StereoOutput::Samples samples_of(StereoView view, const GstVideoInfo& output);

}  // namespace seamline::gst

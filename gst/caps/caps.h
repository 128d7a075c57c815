// Caps in two kinds of memory, and what GstVideoInfo means to the core.
#pragma once

#include <gst/video/video.h>

#include <string>

#include "gst/gobject/owned.h"
#include "gst/memory/accelerator.h"
#include "seamline/frame.h"

namespace seamline::gst {

/// Template caps: CUDA memory in `cuda_formats`, then system memory in `formats`. Both are lists
/// as in a caps string, "{ NV12, I420 }". Sizes are left open, so that a frame past the limit gets
/// an error that names it.
Owned<GstCaps> video_caps(const std::string& cuda_formats, const std::string& formats);

/// The same, with the formats that the core can read, and those that it can write.
Owned<GstCaps> readable_caps();
Owned<GstCaps> writable_caps();

bool is_cuda_memory(const GstCaps* caps, unsigned index = 0);

/// Those of the caps that are in CUDA memory, or those that are not.
Owned<GstCaps> in_memory(const GstCaps* caps, bool cuda);

/// The caps, followed by the same in the other kind of memory.
Owned<GstCaps> in_either_memory(const GstCaps* caps);

/// The caps without CUDA memory, if the element runs on the CPU.
Owned<GstCaps> producible(const Accelerator& accelerator, const GstCaps* caps);

/// Answers a caps query with `caps`, or an accept-caps query. False for any other.
bool answer_caps_query(GstQuery* query, GstCaps* caps);

Colorimetry colorimetry_of(const GstVideoInfo& info);

/// Throws if the core has no such PixelFormat.
FrameFormat frame_format_of(const GstVideoInfo& info);

}  // namespace seamline::gst

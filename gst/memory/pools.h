// Allocation queries, for every element and both kinds of memory.
#pragma once

#include <gst/video/video.h>

#include "gst/memory/accelerator.h"

namespace seamline::gst {

/// Offers upstream GstVideoMeta and, if it asks, a pool for the query's caps.
bool propose_pool(const Accelerator& accelerator, GstQuery* query);

/// Leaves a configured pool for the query's caps as its first: downstream's if that fits, or our
/// own. Posts an error and returns false if there can be none.
bool decide_pool(const Accelerator& accelerator, GstQuery* query);
/// The same, but it returns the pool, and throws if there can be none.
Owned<GstBufferPool> choose_pool(const Accelerator& accelerator, GstQuery* query);

/// An output frame from a decided pool. Null while flushing or, without `wait`, if downstream has
/// all of the pool's. Throws if there is no memory for it.
Owned<GstBuffer> acquire_frame(GstBufferPool* pool, const GstVideoInfo& info, bool wait = true);

}  // namespace seamline::gst

// Chooses one output from all that downstream allows.
#pragma once

#include <gst/video/video.h>

#include "gst/gobject/owned.h"

namespace seamline::gst {

/// True if the pad's peer names CUDA memory, and does not just take anything. An element that takes
/// anything, such as filesink, would write out the padding of its rows.
bool peer_wants_cuda(GstPad* pad);

/// True if a source pad leads to a sink that writes buffers out as they are, such as filesink.
bool feeds_byte_writer(GstPad* pad);

/// Fixed caps from `allowed`, as near to `wanted` at this size as it lets them be: first in memory,
/// then in format. Where it sets one side of the size only, the other keeps the shape. Throws if it
/// is empty.
Owned<GstCaps> choose_output(const GstCaps* allowed, const GstVideoInfo& wanted, bool prefer_cuda,
                             int width, int height);

}  // namespace seamline::gst

// What stitchmask takes, and the output that it chooses.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "gst/memory/accelerator.h"
#include "seamline/stitcher.h"

namespace seamline::gst {

/// Puts the rig's size first in an answered caps query, so that a camera with a choice picks it.
void prefer_rig_size(GstQuery* query, const Rig& rig, int input);

/// What the element after a view's pad takes and the back end can give. Throws if `rgba` leaves
/// nothing of that.
Owned<GstCaps> allowed_panoramas(const Accelerator& accelerator, GstPad* source, bool rgba);

/// A view's caps, from the cameras' and the rig's; null until a camera has caps.
Owned<GstCaps> choose_panorama(const Accelerator& accelerator, GstPad* source, const Rig& rig,
                               const Framing& framing, bool rgba);

/// The size that is likely to be chosen, before any camera has caps. Nothing if it is too soon.
std::optional<Size> expected_size(const Accelerator& accelerator, GstPad* source, const Rig& rig,
                                  const Framing& framing);

/// The lead input's format, at the fastest one's rate. Nothing until a camera has caps.
std::optional<GstVideoInfo> lead_format(GstElement* element);

}  // namespace seamline::gst

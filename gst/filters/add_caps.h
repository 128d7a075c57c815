// Which formats gpuadd takes, which of them can hold a sum of which, and how it steers its inputs.
#pragma once

#include <gst/video/video.h>

#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::gst {

Owned<GstCaps> addable_caps();
/// The formats whose first plane is a mask: one byte for each pixel.
Owned<GstCaps> mask_caps();

/// The fixed caps, out of `allowed`, for the sum of two inputs like `input`: in the input's format,
/// and in the preferred memory, if that is allowed. Throws if there are none.
Owned<GstCaps> choose_sum_caps(const GstVideoInfo& input, bool prefer_cuda, GstCaps* allowed);

/// What a neighbour would like some fields of the caps to be.
struct Wish {
  GstCaps* caps;
  std::vector<const char*> fields;
};

/// Narrows `caps` to each wish in turn, skipping those that would leave nothing `possible`. What
/// cannot be met then gets through negotiation, and to an error that names it.
Owned<GstCaps> narrow_to_wishes(Owned<GstCaps> caps, const std::vector<Wish>& wishes,
                                GstCaps* possible);

}  // namespace seamline::gst

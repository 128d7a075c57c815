// Adding planes of video, whose samples are not plain numbers.
#pragma once

#include "kernels/operations/add.h"
#include "seamline/add.h"

namespace seamline {

using kernels::Depth;
using kernels::Levels;

/// Saturates at the destination's depth, and adds chroma around its midpoint. A source with no data
/// adds nothing, and neither does the second where the mask is 0. The mask has a row for each of
/// the plane's, or no data.
void add_video(const ConstPlane& first, const ConstPlane& second, const ConstPlane& mask,
               const Plane& destination, const Levels& levels, Stream stream);

}  // namespace seamline

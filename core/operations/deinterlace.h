#pragma once

#include "seamline/plane.h"

namespace seamline {

/// Makes a progressive plane from the first field of `current`, by yadif. All planes are in host
/// memory and of one size, with 16-bit elements. At a video's ends, `current` is its own neighbour.
void deinterlace(const ConstPlane& previous, const ConstPlane& current, const ConstPlane& next,
                 const Plane& destination, bool top_first);

}  // namespace seamline

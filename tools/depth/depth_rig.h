#pragma once

#include "seamline/rig.h"
#include "tools/depth/depth.h"
#include "tools/stitch/console.h"

namespace seamline::depth {

/// Reads the rig, and settles what OpenCV's files leave open: the pictures' size from the cameras,
/// and the unit from the baseline's length. Throws where that could mean two things.
Rig read_depth_rig(const Options& options, stitch::Console& console);

}  // namespace seamline::depth

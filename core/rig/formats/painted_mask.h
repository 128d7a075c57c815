#pragma once

#include <string_view>
#include <vector>

#include "seamline/rig.h"

namespace seamline::formats {

/// The polygons of a mask as PTGui and VideoStitch store one: a PNG in base64, painted red where
/// the camera is left out and green where it is wanted. The PNG spans a picture of this size.
std::vector<Mask> read_painted_mask(std::string_view base64, int width, int height);

}  // namespace seamline::formats

#pragma once

#include <optional>

#include "seamline/stitcher.h"

namespace seamline {

/// framed_output(), whose crop for Cropping::automatic is the largest rectangle that the cameras
/// cover: of the picture's shape, if that is given. That output is resized to keep the rig's
/// detail. A top-down output keeps its scale instead, and is cropped to the rig's field if it has
/// one.
Output cropped_output(const Rig& rig, const Framing& framing, std::optional<Size> picture);

}  // namespace seamline

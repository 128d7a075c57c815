// The panorama for a rig that names none.
#pragma once

#include <vector>

#include "seamline/rig.h"

namespace seamline {

/// The whole sphere, at the size that keeps the sharpest camera's detail.
Output natural_output(const std::vector<Camera>& cameras);

/// The smallest equirectangular panorama, centred straight ahead, that holds all that the cameras
/// see and keeps the sharpest one's detail. Its crop leaves out a wide empty band above or below.
Output fitting_output(const std::vector<Camera>& cameras);

}  // namespace seamline

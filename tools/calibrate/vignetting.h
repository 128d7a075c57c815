// The light that two back-to-back fisheyes lose towards their rims, which would show as a dark
// seam.
#pragma once

#include "tools/calibrate/pictures.h"

namespace seamline::calibration {

/// Gives both cameras one vignette, if their rims are clearly darker.
void fit_vignetting(std::vector<Camera>& cameras, const std::vector<Pictures>& pictures);

}  // namespace seamline::calibration

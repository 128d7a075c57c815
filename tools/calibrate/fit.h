#pragma once

#include "tools/calibrate/calibration.h"

namespace seamline::calibration {

/// Cameras whose pictures meet. Camera 0 looks straight ahead, unless an old rig gave a bearing.
struct Fit {
  std::vector<Camera> cameras;
  std::vector<Pictures> pictures;
  std::vector<PairError> errors;
  double residual = 0;  ///< Of the median point, in working pixels: for comparing two fits.
};

/// Keeps to the lenses that the settings allow. Throws, and says why, if the pictures give no rig.
Fit fit_cameras(const std::vector<Footage>& inputs, const Settings& settings);

}  // namespace seamline::calibration

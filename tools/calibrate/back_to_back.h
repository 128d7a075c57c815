// Two fisheyes that stand back to back, and share a band that may be too thin for features.
#pragma once

#include "tools/calibrate/calibration.h"

namespace seamline::calibration {

struct Joined {
  std::vector<Camera> cameras;
  Matches matches;
};

/// `cameras` are two with circular crops. Returns nothing if their rims do not show the same
/// things. Throws if they do, but too few of them to fix the whole seam.
std::optional<Joined> join_back_to_back(const std::vector<Camera>& cameras,
                                        const std::vector<Footage>& inputs,
                                        const Settings& settings);

}  // namespace seamline::calibration

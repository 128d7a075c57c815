#pragma once

#include "tools/calibrate/calibration.h"

namespace seamline::calibration {

/// The first two inputs that show the same picture, if any do.
std::optional<Pair> find_duplicates(const std::vector<Footage>& inputs);

}  // namespace seamline::calibration

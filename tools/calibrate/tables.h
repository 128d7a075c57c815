// Tables of the cameras and their overlaps, on stdout.
#pragma once

#include "tools/calibrate/ground_calibration.h"

namespace seamline::calibration {

void print(const Calibration& result, bool with_offsets);
void print(const GroundCalibration& result);

}  // namespace seamline::calibration

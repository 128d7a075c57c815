// Where a fisheye's picture fades out, told by the other lens, which sees the same things well.
#pragma once

#include "tools/calibrate/seam_band.h"

namespace seamline::calibration {

/// In the camera's pixels, from the middle of its crop.
struct RimFade {
  double least = 0;  ///< Keeps the whole seam and some overlap, however dim they are.
  double clear = 0;  ///< The picture is fit to be stitched up to here,
  double faint = 0;  ///< and to be matched up to here.
};

RimFade measure_fade(const SeamBand& band, const std::vector<Camera>& cameras, int camera);

}  // namespace seamline::calibration

// The first guess at how two fisheyes stand back to back.
#pragma once

#include "tools/calibrate/pictures.h"

namespace seamline::calibration {

struct RimAlignment {
  double roll = 0;        ///< Degrees, of the second camera when it has been turned to face back.
  double seam_share = 0;  ///< The share of each circle's radius at which the two meet.
  std::vector<Match> matches;  ///< All round the seam, to about a degree.
  double score = 0;
};

/// The likeliest few, the best first. Of the cameras it uses only the crops.
std::vector<RimAlignment> align_rims(const std::vector<Camera>& cameras,
                                     const std::vector<Pictures>& pictures);

}  // namespace seamline::calibration

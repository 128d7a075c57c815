// Precise matches between back-to-back fisheyes, however thin their overlap.
#pragma once

#include "tools/calibrate/seam_band.h"

namespace seamline::calibration {

struct SeamMatches {
  std::vector<Match> matches;  ///< With weights.
  /// Degrees by which they miss beyond their own noise, as robust standard deviations, if enough
  /// are well measured. Parallax moves things only across the seam.
  std::optional<double> scatter_along;
  std::optional<double> scatter_across;
  double likeness = 0;  ///< The mutual information of the tiles, in nats.
};

struct SeamSearch {
  int frames = 1;                  ///< The first so many.
  double half_width_degrees = 90;  ///< Matches that are farther from the seam are left out.
};

/// Each match is sought within about 2 degrees of where the band puts it.
SeamMatches track_seam(const SeamBand& band, const SeamSearch& search);

}  // namespace seamline::calibration

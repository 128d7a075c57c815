// The ground's texture, where two cameras see it.
#pragma once

#include "tools/calibrate/calibration.h"
#include "tools/calibrate/ground_poses.h"

namespace seamline::calibration {

struct GroundSearch {
  double pixel = 1;         ///< Of a patch, in the coarser camera's working pixels.
  int reach = 2;            ///< In those of a patch.
  std::optional<int> only;  ///< The camera whose overlaps are searched; otherwise all are.
};

struct GroundMatches {
  std::vector<GroundMatch> matches;
  std::map<Pair, int> tried;  ///< How many patches had detail enough to be sought.
};

/// `cameras` stand over the plane y = 0, and have their body masked out. The ground is taken to be
/// flat only in `area`.
GroundMatches match_ground(const std::vector<Camera>& cameras, const std::vector<Footage>& inputs,
                           const kernels::Bounds& area, const GroundSearch& search);

/// By how many of its patch's pixels a match misses now.
double miss_of(const GroundMatch& match, const StandingCamera& first, const StandingCamera& second);

}  // namespace seamline::calibration

#pragma once

#include "tools/calibrate/matches.h"

namespace seamline::calibration {

/// A rig as far as it is known.
struct Estimate {
  std::vector<Camera> cameras;
  /// What each lens is taken to be like where the matches don't say.
  std::vector<Lens> expected;
  /// Cameras with the same number have the same make of lens.
  std::vector<int> lens_groups;
  bool distorts = true;  ///< False keeps the distortion to what is expected.
};

/// What may move. Each takes in those before it; the rest goes back to what is expected.
enum class FreeParameters {
  rotations,
  focal_lengths,  ///< One for each make.
  lens_groups,    ///< And a centre and a distortion for each make.
  lenses,         ///< And small differences in focal length and centre for each camera.
};

/// Moves the cameras until the matches meet best. Camera 0 does not turn. Matches that miss by much
/// more than most do, and by more than `tolerance`, count for little.
void adjust(Estimate& estimate, const Matches& matches, FreeParameters free_parameters,
            double tolerance = 0.1);

/// How well the matches fix an adjusted estimate: the largest standard deviation that the miss of
/// any of `probes` has.
double worst_deviation(const Estimate& estimate, const Matches& matches,
                       FreeParameters free_parameters, double tolerance, const Matches& probes);

}  // namespace seamline::calibration

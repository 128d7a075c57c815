// The cameras that the inputs hold, before anything is known of their lenses.
#pragma once

#include "tools/calibrate/calibration.h"
#include "tools/calibrate/circles.h"

namespace seamline::calibration {

/// One for each sure circle, and one for each input that has none.
std::vector<Camera> find_cameras(const std::vector<Footage>& inputs,
                                 const std::vector<Circles>& circles);

/// Guesses at the two fisheyes that the inputs may hold, the likeliest first, with crops that err
/// on the wide side. Their circles need not be sure, since a seam that meets proves them.
std::vector<std::vector<Camera>> possible_dual_fisheyes(const std::vector<Footage>& inputs,
                                                        const std::vector<Circles>& circles);

/// Crops a camera to a circle about this pixel.
void crop_to_circle(Camera& camera, const Double2& centre, double radius);

std::vector<Pictures> pictures_of(const std::vector<Camera>& cameras,
                                  const std::vector<Footage>& inputs);

}  // namespace seamline::calibration

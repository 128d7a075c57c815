// Rough guesses at which way is up, from how cameras are mounted and where the light is.
#pragma once

#include "tools/calibrate/sky.h"
#include "tools/calibrate/vanishing_points.h"

namespace seamline::calibration {

/// A camera's axes as a player shows its frames, after any rotation tag.
kernels::Axes shown_axes(const Camera& camera, const Pictures& pictures);

/// Points to the brighter side of the scene; the longer, the more so, up to about a half.
Double3 light_of(const Geometry& geometry, const std::vector<Pictures>& pictures);

/// Cameras are mounted with their long sides level, or else their short ones.
Double3 up_by_mounting(const std::vector<kernels::Axes>& cameras, const Double3& light,
                       const std::vector<Edge>& edges, bool all_round);

/// A direction that may be up, and the share of the scene's edges that speak for it.
struct EdgeSupport {
  Double3 up;
  double share = 0;
};

/// A circle has no sides to keep level, and a 360 camera is held any way, so the scene counts for
/// more.
Double3 up_of_dual_fisheye(const std::vector<kernels::Axes>& cameras, const Sky& sky,
                           const std::vector<EdgeSupport>& by_edges);

}  // namespace seamline::calibration

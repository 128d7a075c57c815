#pragma once

#include <vector>

#include "core/stitch/plan/footprint.h"
#include "kernels/warp/warp.h"
#include "seamline/stitcher.h"

namespace seamline {

/// Checks the settings, and chooses for each `standard`.
StitchSettings resolve(StitchSettings settings, int cameras, int width, int height,
                       Backend backend);

/// How finely and how far the seams are worked on. Angles are radians, and sizes a strip's pixels.
struct SeamParameters {
  /// `settings` are resolved. Strips are made `coarsening` times coarser than they would like.
  SeamParameters(const StitchSettings& settings, const std::vector<Footprint>& cameras,
                 double output_pixel, double coarsening = 1);

  [[nodiscard]] double first_band_width() const { return 4 * band_cell * radians_per_pixel; }
  [[nodiscard]] double widest_band() const { return first_band_width() * (1 << band_planes) / 2; }

  bool has_strips;
  bool has_band_field;
  double radians_per_pixel;
  double correction_radius;  ///< From a seam, within which anything is measured or corrected.

  kernels::Mixing mixing;
  double feather = 0;  ///< The width over which the warp itself mixes cameras.
  int band_cell;
  int band_planes = 0;
  int bands = 0;  ///< As the user counts them.

  int gain_cell;
  double path_range = 0;  ///< How far a seam may move.
  double edge_margin;     ///< What it keeps from where a camera may not show.

  int least_disparity = 0;
  int disparities = 0;
  int parallax_planes = 0;
  double exact_within;  ///< From a seam, within which parallax is followed in full detail.

  double corrected_within = 0;  ///< From a seam, within which the warp reads a shift or bands.
};

}  // namespace seamline

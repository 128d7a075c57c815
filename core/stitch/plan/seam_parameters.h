#pragma once

#include <vector>

#include "core/stitch/plan/footprint.h"
#include "kernels/seam/bands.h"
#include "kernels/warp/blending.h"
#include "seamline/stitcher.h"

namespace seamline {

/// How finely and how far the seams are worked on. It depends on the cameras and the settings, and
/// on no view. Angles are radians, and sizes a strip's pixels.
struct SeamParameters {
  static constexpr int band_cell = kernels::DifferenceStep::cell;

  /// What the strips must be good for.
  enum class Detail {
    gains,   ///< A few hundred pixels across a camera.
    pixels,  ///< The cameras' own, up to the back end's cap.
  };

  /// `settings` are resolved. Strips are made `coarsening` times coarser than they would like.
  SeamParameters(const StitchSettings& settings, const Rig& rig,
                 const std::vector<Footprint>& cameras, Detail detail, Backend backend,
                 double coarsening = 1);

  static Detail detail_for(const StitchSettings& settings);

  /// A band is blended over four of its cells.
  [[nodiscard]] double first_band_width() const { return 4 * band_cell * radians_per_pixel; }
  /// How many planes of bands, from the first, make a blend about this wide.
  [[nodiscard]] int band_planes_for(double width) const;

  Detail detail;
  double radians_per_pixel;
  double correction_radius;  ///< From a seam, within which anything is measured or corrected.
  double seam_range;         ///< As kernels::Blending has it.

  kernels::Mixing mixing;
  double feather = 0;   ///< The width over which the warp of a detailed view mixes cameras.
  int band_planes = 0;  ///< The most that any view reads.

  int gain_cell;
  double search_interval = 0;  ///< The least seconds between two searches for seams and parallax.
  double path_range = 0;       ///< How far a seam may move.
  double edge_margin;          ///< What it keeps from where a camera may not show.

  int least_disparity = 0;
  int disparities = 0;
  int parallax_planes = 0;
  double exact_within;  ///< From a seam, within which parallax is followed in full detail.
};

}  // namespace seamline

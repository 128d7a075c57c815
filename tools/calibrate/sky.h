// Where a rig that sees all round has the sky, by brightness alone.
#pragma once

#include "tools/calibrate/pictures.h"

namespace seamline::calibration {

/// The scene of two back-to-back cameras, small and at one exposure.
class Sky {
 public:
  Sky(const Geometry& geometry, const std::vector<Pictures>& pictures);

  /// From -1 to 1: how steadily the scene is brighter above the horizon of `up` than below it, all
  /// the way round. A low sun or a window lights one side only, and counts for little.
  [[nodiscard]] double contrast(const Double3& up) const;

  /// The direction with the most contrast.
  [[nodiscard]] Double3 zenith() const;

 private:
  cv::Mat1f log_grey_;  ///< Equirectangular.
};

}  // namespace seamline::calibration

#pragma once

#include <array>

#include "core/stereo/cell_grid.h"
#include "core/stereo/stereo_rig.h"
#include "kernels/stereo/stereo_steps.h"
#include "seamline/stereo.h"

namespace seamline {

/// Rectifies all that both cameras see, and takes its disparities back to the left camera's pixels.
///
/// The rectified pictures are as large as that needs, with room for the search at their sides.
/// They are a pinhole's or, where that would be too large, have equal angles along and between
/// their rows. Either way a row is a plane through both cameras.
class LeftAligner {
 public:
  /// Throws if the cameras see nothing in common.
  LeftAligner(const StereoLayout& layout, const StereoSettings& settings, Stream stream);

  /// Of the rectified pictures.
  [[nodiscard]] Size size() const {
    return {pictures_[0].view().width, pictures_[0].view().height};
  }

  /// The pair is this object's own. Past a camera's edges it repeats them, so that blocks can be
  /// matched up to there; its masks tell where those edges are.
  StereoPair rectify(const ConstPlane& left, const ConstPlane& right, Stream stream) const;

  /// `present` has the rectified pair's disparities, and an output of the left picture's size.
  [[nodiscard]] kernels::AlignStep step_for(const kernels::PresentStep& present) const;

 private:
  std::array<OwnedGrid<2>, 2> positions_;
  std::array<OwnedPlane, 2> pictures_;
  std::array<OwnedPlane, 2> masks_;
  OwnedGrid<4> rays_;
  OwnedPlane has_ray_;
  float radians_per_step_ = 0;
  float focal_ratio_ = 1;
};

}  // namespace seamline

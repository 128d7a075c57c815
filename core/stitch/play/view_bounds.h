#pragma once

#include "core/stitch/view/keep_inside.h"

namespace seamline::play {

/// Where a following view may look without showing black.
class ViewBounds {
 public:
  /// Degrees, which every projection can have.
  static constexpr double widest = 120;

  /// `coverage` must outlive it. `middle` is the field's.
  ViewBounds(const Coverage& coverage, const Output& output, Size size, const Bearing& middle);

  void set_live(const CameraSet& live) { live_ = live; }
  /// The nearest look that is inside, with some room to spare for the moves between such looks.
  Look nearest_to(Look look);
  /// The picture's height over its width.
  [[nodiscard]] double shape() const { return shape_; }

 private:
  InsideKeeper keeper_;
  CameraSet live_ = CameraSet().set();
  double shape_;
  double widest_;
};

}  // namespace seamline::play

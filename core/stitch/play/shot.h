// How an operator would frame the play, whether live or with hindsight.
#pragma once

#include "core/stitch/play/play.h"
#include "seamline/stitcher.h"

namespace seamline::play {

struct Style {
  double tightness = 0.5;   ///< From 0 to 1. Each half narrows the view by a factor of 1.5.
  double liveliness = 0.5;  ///< From 0 to 1. Each half doubles the accelerations.

  /// The factor on the pan's usual acceleration.
  [[nodiscard]] double agility() const { return std::exp2(2 * liveliness - 1); }
  /// The factor on the usual field of view.
  [[nodiscard]] double width() const { return std::pow(1.5, 1 - 2 * tightness); }
  /// The widest that the view goes while there is play.
  [[nodiscard]] double widest_fov() const;
};

/// Degrees a second squared. Viewers find a pan smooth up to about 25.
inline constexpr double usual_acceleration = 22;

/// The best look for this moment alone. It is level, and wide if the field is empty.
Look shot_of(const Play& play, const Style& style);

/// The field of view at which `look` would have the ball well inside a picture whose height is
/// `shape` of its width. It counts as far as the ball is certain.
double fov_to_hold(const Play& play, const Look& look, double shape);

}  // namespace seamline::play

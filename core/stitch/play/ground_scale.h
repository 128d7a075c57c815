#pragma once

#include <algorithm>

#include "core/stitch/play/blobs.h"
#include "kernels/geometry/vector.h"
#include "seamline/rig.h"

namespace seamline::play {

/// Turns angles into metres on level ground. The rig's height comes from the people that it sees,
/// by single-view metrology:
///
///   person's height / rig's height = 1 - tan(head's pitch) / tan(foot's pitch)
///
/// Many blobs are only a part of a person, so it is the 62nd percentile of that which is followed,
/// by Robbins and Monro's stochastic approximation.
class GroundScale {
 public:
  /// `weight` is up to 1.
  void learn_from(const Blob& person, double weight) {
    const double ratio = 1 + std::tan(kernels::radians(person.head())) / slope_at(person.foot());
    samples_ += weight;
    const double step = weight * std::max(least_step, 1 / std::sqrt(samples_ + 30) / 2);
    ratio_ = std::clamp(ratio_ * std::exp(ratio > ratio_ ? 0.62 * step : -0.38 * step), 0.03, 1.5);
  }

  /// Metres along the ground to what is seen at this pitch.
  [[nodiscard]] double distance_at(double pitch) const {
    return person_metres / ratio_ / slope_at(pitch);
  }
  /// The degrees that a metre spans there.
  [[nodiscard]] double metre_at(double pitch) const {
    const double slope = slope_at(pitch);
    return kernels::degrees(ratio_ / person_metres * slope / std::sqrt(1 + slope * slope));
  }
  /// The degrees from foot to head of a person who stands there.
  [[nodiscard]] double person_at(double pitch) const {
    const double slope = slope_at(pitch);
    return kernels::degrees(std::atan(slope) - std::atan(slope * (1 - ratio_)));
  }
  /// Metres to the right and forwards.
  [[nodiscard]] kernels::Double2 place_of(const Bearing& foot) const {
    const double yaw = kernels::radians(foot.yaw);
    return kernels::Double2{std::sin(yaw), std::cos(yaw)} * distance_at(foot.pitch);
  }

 private:
  static constexpr double person_metres = 1.75;
  static constexpr double least_step = 1e-3;

  /// Distances near the horizon mean little, so they stop at 2 degrees below it.
  static double slope_at(double pitch) {
    return std::tan(kernels::radians(std::clamp(-pitch, 2.0, 85.0)));
  }

  double ratio_ = 0.3;
  double samples_ = 0;
};

}  // namespace seamline::play

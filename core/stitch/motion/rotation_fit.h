#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/rig/pose.h"

namespace seamline {

/// A direction that a rotation should take to another.
struct Sighting {
  kernels::Double3 from;
  kernels::Double3 to;
  /// At `to`, the two ways in which a miss counts: wholly across an edge, and less along it.
  kernels::Double3 firm;
  kernels::Double3 loose;
  double weight = 1;
  int id = 0;

  /// In radians.
  [[nodiscard]] double miss(const kernels::Axes& rotation) const;
};

struct RotationFit {
  kernels::Axes rotation;
  double tolerance = 0;  ///< Radians within which a sighting agrees.
  int agreeing = 0;
  double uncertainty = 0;  ///< The rotation's standard error, in radians.
};

/// The rotation that the greatest weight of sightings agrees on, by RANSAC and then Tukey's
/// biweight. It is within some degrees of `expected`, and what the sightings leave open stays as it
/// is there. `pixel` is the radians to about which they are good. Of two rotations that are nearly
/// as good, it is the one nearer to `preferred`, or else to `expected`.
RotationFit fit_rotation(std::span<const Sighting> sightings, const kernels::Axes& expected,
                         double pixel,
                         const std::optional<kernels::Axes>& preferred = std::nullopt);

/// The weight of the sightings that miss by less than `tolerance`.
double support_for(std::span<const Sighting> sightings, const kernels::Axes& rotation,
                   double tolerance);

}  // namespace seamline

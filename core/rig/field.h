#pragma once

#include <vector>

#include "kernels/geometry/vector.h"
#include "seamline/rig.h"

namespace seamline {

inline constexpr int max_field_corners = 64;

inline kernels::Double3 direction_of(const Bearing& bearing) {
  return kernels::direction_at(kernels::radians(bearing.yaw), kernels::radians(bearing.pitch));
}

inline Bearing bearing_of(const kernels::Double3& direction) {
  return {kernels::degrees(std::atan2(direction.x, direction.z)),
          kernels::degrees(std::atan2(-direction.y, std::hypot(direction.x, direction.z)))};
}

/// The playing area: a polygon on the sphere, whose sides are great circles.
class Field {
 public:
  /// Throws unless the corners, in either order, go round an area.
  explicit Field(const std::vector<Bearing>& corners);

  [[nodiscard]] bool contains(const kernels::Double3& direction) const;
  /// Radians to the nearest side.
  [[nodiscard]] double distance_to_edge(const kernels::Double3& direction) const;
  /// The mean of its corners.
  [[nodiscard]] const kernels::Double3& middle() const { return middle_; }

 private:
  struct Side {
    kernels::Double3 from, to, normal;

    /// True if the direction is abreast of it, and not past either end.
    [[nodiscard]] bool spans(const kernels::Double3& direction) const;
  };

  std::vector<Side> sides_;
  kernels::Double3 middle_{};
  double handedness_ = 1;
};

}  // namespace seamline

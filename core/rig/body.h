// The vehicle that carries a rig, and what it hides from each camera.
#pragma once

#include <optional>
#include <vector>

#include "core/rig/ground.h"

namespace seamline {

/// A prism that stands on a convex outline on the ground.
class Body {
 public:
  /// Throws unless the corners, in either order, go round a convex area.
  explicit Body(const std::vector<Point>& corners);

  /// Metres by which a place is beyond the furthest side; negative inside.
  [[nodiscard]] double distance_to(const Point& place) const;

  /// True if a ray from the camera meets the body before the ground, which is `height` below it.
  ///
  /// The body's height is not known. To a camera that is outside it or on a side, it is a wall. To
  /// one that is over it, it is half as high as that camera.
  [[nodiscard]] bool hides(const kernels::Double3& camera, const kernels::Double3& axis,
                           double height, const kernels::Double3& ray) const;

 private:
  struct Side {
    kernels::Double3 outward;
    double offset;

    [[nodiscard]] double distance_to(const kernels::Double3& point) const {
      return dot(outward, point) - offset;
    }
  };

  /// True if the ray is over the outline anywhere between these multiples of it.
  [[nodiscard]] bool crosses(const kernels::Double3& from, const kernels::Double3& ray,
                             double first, double last) const;

  std::vector<Side> sides_;
};

/// The corners of the rig's body. If it names none, and its cameras look outwards from around a
/// vehicle, they are those of the rectangle through the cameras. Otherwise there are none.
std::vector<Point> body_of(const Rig& rig);

/// One of the rig's cameras, with one more mask where the body is in its way.
Camera with_body_masked(const Rig& rig, int camera);

}  // namespace seamline

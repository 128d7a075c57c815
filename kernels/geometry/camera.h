// A camera's geometry: from directions, as the rig's centre has them, to its pixels.
#pragma once

#include <optional>

#include "kernels/geometry/lens.h"

namespace seamline::kernels {

/// All directions within `radius` radians of `axis`.
struct Cone {
  Double3 axis{0, 0, 1};
  double radius = pi;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool touches(const Cone& other) const {
    return angle_between(axis, other.axis) <= radius + other.radius;
  }
};

struct CameraGeometry {
  /// Hugin's translation: the scene is a plane at distance 1.
  struct FlatScene {
    Double3 normal;
    Double3 camera;
  };

  Lens lens;
  Axes axes;
  std::optional<FlatScene> mosaic;
  Double2 size;  ///< Of its picture.
  /// Takes the place of `axes` below the horizon, if the scene is the ground. A direction d meets
  /// the ground at d g / d.y, so from position p its ray is d - p d.y / g, which is linear in d.
  /// That is d itself at the horizon, above which the scene is far away.
  std::optional<Axes> ground;

  /// It may lie outside the picture.
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::optional<Double2> pixel_of(
      const Double3& direction) const {
    Double3 ray = direction;
    if (mosaic) {
      const double approach = dot(direction, mosaic->normal);
      if (approach < 1e-9) return std::nullopt;
      ray = direction * (1 / approach) - mosaic->camera;
    }
    return project(lens, (ground && direction.y > 0 ? *ground : axes).to_local(ray));
  }

  /// From a pixel to a position, which runs from 0 to 1 across the picture, and back.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Double2 position_of(const Double2& pixel) const {
    return {(pixel.x + 0.5) / size.x, (pixel.y + 0.5) / size.y};
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE Double2 pixel_at(const Double2& position) const {
    return {position.x * size.x - 0.5, position.y * size.y - 0.5};
  }
};

}  // namespace seamline::kernels

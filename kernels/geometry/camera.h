// A camera's geometry: from directions, as the rig's centre has them, to its pixels.
#pragma once

#include <optional>

#include "kernels/geometry/lens.h"

namespace seamline::kernels {

/// All directions within `radius` radians of `axis`.
template <class Real>
struct BasicCone {
  Vector3<Real> axis{0, 0, 1};
  Real radius = pi_v<Real>;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool touches(const BasicCone& other) const {
    return angle_between(axis, other.axis) <= radius + other.radius;
  }
};
using Cone = BasicCone<double>;

template <class Real>
struct BasicCameraGeometry {
  /// Hugin's translation: the scene is a plane at distance 1.
  struct FlatScene {
    Vector3<Real> normal;
    Vector3<Real> camera;
  };

  BasicLens<Real> lens;
  BasicAxes<Real> axes;
  std::optional<FlatScene> mosaic;
  Vector2<Real> size;  ///< Of its picture.
  /// Takes the place of `axes` below the horizon, if the scene is the ground. A direction d meets
  /// the ground at d g / d.y, so from position p its ray is d - p d.y / g, which is linear in d.
  /// That is d itself at the horizon, above which the scene is far away.
  std::optional<BasicAxes<Real>> ground;

  /// It may lie outside the picture.
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::optional<Vector2<Real>> pixel_of(
      const Vector3<Real>& direction) const {
    Vector3<Real> ray = direction;
    if (mosaic) {
      const Real approach = dot(direction, mosaic->normal);
      if (approach < 1e-9F) return std::nullopt;
      ray = direction * (1 / approach) - mosaic->camera;
    }
    return project(lens, (ground && direction.y > 0 ? *ground : axes).to_local(ray));
  }

  /// From a pixel to a position, which runs from 0 to 1 across the picture, and back.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Vector2<Real> position_of(const Vector2<Real>& pixel) const {
    return {(pixel.x + 0.5F) / size.x, (pixel.y + 0.5F) / size.y};
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE Vector2<Real> pixel_at(const Vector2<Real>& position) const {
    return {position.x * size.x - 0.5F, position.y * size.y - 0.5F};
  }
};
using CameraGeometry = BasicCameraGeometry<double>;

inline BasicCameraGeometry<float> to_float(const CameraGeometry& camera) {
  BasicCameraGeometry<float> result{
      .lens = to_float(camera.lens), .axes = to_float(camera.axes), .size = to_float(camera.size)};
  if (camera.mosaic)
    result.mosaic = {to_float(camera.mosaic->normal), to_float(camera.mosaic->camera)};
  if (camera.ground) result.ground = to_float(*camera.ground);
  return result;
}

}  // namespace seamline::kernels

#pragma once

#include <optional>

#include "kernels/geometry/camera.h"
#include "seamline/rig.h"

namespace seamline {

using kernels::Double2;
using kernels::Double3;

/// True where the picture and its crop hold the pixel, whatever the masks say.
bool is_inside_crop(const Camera& camera, const Double2& pixel);

/// A camera's geometry: between directions from the rig's centre and its pixels, which may lie
/// outside its picture.
class CameraModel {
 public:
  /// The scene is far away, but for any `ground`, which is the rig's.
  explicit CameraModel(const Camera& camera, std::optional<double> ground = std::nullopt);

  [[nodiscard]] std::optional<Double2> pixel_of(const Double3& direction) const;
  [[nodiscard]] std::optional<Double3> direction_of(const Double2& pixel) const;

  /// The picture's detail on the axis.
  [[nodiscard]] double pixels_per_radian() const;
  /// How many times larger a patch of the scene is to the camera than to the rig's centre, by area.
  [[nodiscard]] double magnification_toward(const Double3& direction) const;
  /// True if the rig looks at the ground, and the camera is off the rig's centre.
  [[nodiscard]] bool is_displaced() const { return geometry_.ground.has_value(); }

  [[nodiscard]] const kernels::Lens& lens() const { return geometry_.lens; }
  [[nodiscard]] const kernels::Axes& axes() const { return geometry_.axes; }
  [[nodiscard]] const kernels::CameraGeometry& geometry() const { return geometry_; }

 private:
  kernels::CameraGeometry geometry_;
  Double3 displacement_{};  ///< Its position, in units of the rig's `ground`.
};

}  // namespace seamline

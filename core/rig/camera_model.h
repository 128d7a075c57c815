#pragma once

#include <optional>

#include "kernels/geometry/camera.h"
#include "seamline/rig.h"

namespace seamline {

using kernels::Double2;
using kernels::Double3;

/// True where the picture and its crop hold the pixel, whatever the masks say.
bool is_inside_crop(const Camera& camera, const Double2& pixel);

/// A camera's geometry: between directions from the rig's centre and its pixels, for a scene that
/// is far away. The pixels may lie outside its picture.
class CameraModel {
 public:
  explicit CameraModel(const Camera& camera);

  [[nodiscard]] std::optional<Double2> pixel_of(const Double3& direction) const;
  [[nodiscard]] std::optional<Double3> direction_of(const Double2& pixel) const;

  /// The picture's detail on the axis.
  [[nodiscard]] double pixels_per_radian() const;

  [[nodiscard]] const kernels::Lens& lens() const { return geometry_.lens; }
  [[nodiscard]] const kernels::Axes& axes() const { return geometry_.axes; }
  [[nodiscard]] const kernels::CameraGeometry& geometry() const { return geometry_; }

 private:
  kernels::CameraGeometry geometry_;
};

}  // namespace seamline

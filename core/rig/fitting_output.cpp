#include "core/rig/fitting_output.h"

#include <algorithm>

#include "core/rig/camera_model.h"
#include "core/rig/rig_rules.h"
#include "seamline/plane.h"

namespace seamline {
namespace {

using kernels::pi;

/// In radians.
struct Reach {
  double aside = 0;  ///< The greatest longitude, either way.
  double top = -pi;
  double bottom = pi;
};

/// Takes in what a camera sees: on a grid of its pixels, for a narrow lens, and on one of
/// directions, for a lens whose picture ends inside the frame.
void extend(Reach& reach, const Camera& camera) {
  constexpr int steps = 16;
  const CameraModel model(camera);
  const auto take = [&](const std::optional<Double2>& pixel, const std::optional<Double3>& ray) {
    if (!pixel || !ray || !is_inside_crop(camera, *pixel)) return;
    const double latitude = std::atan2(-ray->y, std::hypot(ray->x, ray->z));
    reach = {std::max(reach.aside, std::abs(std::atan2(ray->x, ray->z))),
             std::max(reach.top, latitude), std::min(reach.bottom, latitude)};
  };
  for (int row = 0; row <= steps; ++row) {
    for (int column = 0; column <= steps; ++column) {
      const Double2 pixel{(camera.width - 1.0) * column / steps,
                          (camera.height - 1.0) * row / steps};
      take(pixel, model.direction_of(pixel));
    }
  }
  for (int latitude = -90; latitude <= 90; latitude += 3) {
    for (int longitude = -180; longitude < 180; longitude += 3) {
      const Double3 ray =
          kernels::direction_at(kernels::radians(longitude), kernels::radians(latitude));
      take(model.pixel_of(ray), ray);
    }
  }
}

}  // namespace

Output natural_output(const std::vector<Camera>& cameras) {
  double focal = 0;
  for (const Camera& camera : cameras) {
    check_camera(camera);
    focal = std::max(focal, CameraModel(camera).pixels_per_radian());
  }
  constexpr int step = 16;  // Encoders like multiples of it.
  const int height = step * static_cast<int>(std::clamp(std::round(kernels::pi * focal / step), 1.0,
                                                        max_frame_side / 2.0 / step));
  return {.width = 2 * height, .height = height};
}

Output fitting_output(const std::vector<Camera>& cameras) {
  Output sphere = natural_output(cameras);
  Reach reach;
  for (const Camera& camera : cameras) extend(reach, camera);
  const double tallest = std::max(reach.top, -reach.bottom);
  // Players expect a ring that nearly reaches a pole to be a whole sphere.
  if (reach.aside > kernels::radians(175)) {
    if (tallest > kernels::radians(75)) return sphere;
    reach.aside = pi;
  }
  const auto side = [&](double half_angle) {
    constexpr int step = 16;
    return step * std::max(1, static_cast<int>(std::ceil(half_angle / pi * sphere.width / step)));
  };
  const int width = std::min(side(reach.aside), sphere.width);
  const int height = std::min(side(tallest), sphere.height);
  Output output{.width = width, .height = height, .fov = 360.0 * width / sphere.width};
  const int rows = side((reach.top - reach.bottom) / 2);
  if (reach.top > reach.bottom && rows < 0.9 * height) {
    const double top = reach.top == tallest ? 0 : height - rows;
    output.crop = {0, top, 1.0 * width, top + rows};
  }
  return output;
}

}  // namespace seamline

#include "tools/calibrate/ground_rig.h"

#include <algorithm>
#include <cmath>

#include "core/rig/body.h"
#include "core/rig/camera_model.h"
#include "core/rig/field.h"
#include "core/rig/rig_rules.h"

namespace seamline::calibration {

Point centre_among(const std::vector<Camera>& cameras) {
  kernels::Bounds feet{{HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
  double height = 0;
  for (const Camera& camera : cameras) {
    const auto [x, y, z] = camera_position(camera);
    feet.include({x, z});
    height = std::max(height, -y);
  }
  const Double2 nearest = feet.nearest_to({0, 0});
  const Double2 middle = (feet.least + feet.most) * 0.5;
  return std::hypot(nearest.x, nearest.y) < height / 10 ? Point{} : Point{middle.x, middle.y};
}

Rig rig_over(std::vector<Camera> cameras, const Point& centre) {
  double ground = 0;
  for (const Camera& camera : cameras) ground -= camera_position(camera).y / cameras.size();
  for (Camera& camera : cameras) {
    const auto [x, y, z] = camera_position(camera);
    camera.position = {x - centre.x, y + ground, z - centre.y};
  }
  return {.cameras = std::move(cameras), .ground = ground};
}

std::optional<std::vector<Point>> body_with_bumpers(const Rig& rig) {
  std::vector<Point> corners = body_of(rig);
  if (corners.empty()) return std::nullopt;
  const double middle = (corners[0].y + corners[2].y) / 2;
  const double bumper =
      std::min(0.16 * rig.ground.value_or(0), 0.04 * (corners[0].y - corners[2].y));
  const auto millimetres = [](double metres) { return std::round(metres * 1000) / 1000; };
  for (Point& corner : corners)
    corner = {millimetres(corner.x),
              millimetres(corner.y + std::copysign(bumper, corner.y - middle))};
  return corners;
}

std::vector<Bearing> field_in(const Rig& rig, const Rig& old) {
  // This lens has a pixel for every ray.
  const auto all_round = [](const Rig& any) {
    Camera camera = any.cameras[0];
    camera.lens = lens_with_fov("equirectangular", 360, camera.width, camera.height);
    return CameraModel(camera, any.ground);
  };
  std::vector<Bearing> field;
  for (const Bearing& corner : old.field) {
    const Double2 pixel = all_round(old).pixel_of(direction_of(corner)).value_or(Double2{});
    field.push_back(bearing_of(all_round(rig).direction_of(pixel).value_or(Double3{})));
  }
  return field;
}

Output fitting_map(const kernels::Bounds& area, const Point& centre,
                   const std::vector<Camera>& cameras) {
  const double reach = std::max({centre.x - area.least.x, area.most.x - centre.x,
                                 centre.y - area.least.y, area.most.y - centre.y});
  const double round = std::pow(10, std::floor(std::log10(reach)));
  const int side = std::ranges::max(cameras, {}, &Camera::width).width > 2048 ? 2400 : 1200;
  return {.projection = "top-down",
          .width = side,
          .height = side,
          .span = std::round(2.4 * reach / round) * round};
}

}  // namespace seamline::calibration

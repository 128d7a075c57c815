#include "core/rig/transform.h"

#include "core/rig/body.h"
#include "core/rig/field.h"
#include "core/rig/pose.h"
#include "core/runtime/arguments.h"

namespace seamline {

Camera resized(Camera camera, int width, int height) {
  if (width == camera.width && height == camera.height) return camera;
  const double across = 1.0 * width / camera.width;
  const double down = 1.0 * height / camera.height;
  const auto scale = [&](Point& size) { size = {size.x * across, size.y * down}; };
  const auto move = [&](Point& pixel) {
    pixel = {(pixel.x + 0.5) * across - 0.5, (pixel.y + 0.5) * down - 0.5};
  };
  camera.width = width;
  camera.height = height;
  Lens& lens = camera.lens;
  scale(lens.focal);
  move(lens.centre);
  lens.ptlens_radius *= across;
  lens.shear = {lens.shear.x * across / down, lens.shear.y * down / across};
  scale(camera.colour.vignette_shift);
  if (camera.crop) {
    Box& box = camera.crop->box;
    box = {std::round(box.left * across), std::round(box.top * down),
           std::round(box.right * across), std::round(box.bottom * down)};
  }
  for (Mask& mask : camera.masks) {
    for (Point& corner : mask.polygon) move(corner);
  }
  return camera;
}

Rig turned_to(Rig rig, const Rotation& look) {
  if (look.yaw == 0 && look.pitch == 0 && look.roll == 0) return rig;
  const kernels::Axes frame = axes_of(look);
  // The body that the positions give lies along the rig's axes, so it has to be named to turn.
  if (!rig.body && look.yaw != 0 && !body_of(rig).empty()) rig.body = body_of(rig);
  if (rig.body) {
    for (Point& corner : *rig.body) {
      const kernels::Double3 turned = axes_of({look.yaw}).to_local({corner.x, 0, corner.y});
      corner = {turned.x, turned.z};
    }
  }
  for (Camera& camera : rig.cameras) {
    if (camera.mosaic) refuse("A rig with Hugin's translation cannot be turned: do that in Hugin");
    camera.rotation = rotation_of(to_local(frame, axes_of(camera.rotation)));
    if (auto& position = camera.position) {
      const auto [x, y, z] = frame.to_local({(*position)[0], (*position)[1], (*position)[2]});
      position = {x, y, z};
    }
  }
  for (Bearing& corner : rig.field) corner = bearing_of(frame.to_local(direction_of(corner)));
  return rig;
}

Rotation level_look(const std::array<double, 3>& down) {
  const kernels::Double3 given{down[0], down[1], down[2]};
  if (!(length(given) > 0 && std::isfinite(length(given))))
    refuse("The way down must be three numbers that are not all 0");
  const kernels::Double3 y = normalised(given);
  // A camera that looks straight down heads where the top of its picture is.
  const bool is_upright = std::abs(y.z) > std::cos(kernels::radians(10));
  const kernels::Double3 x =
      normalised(cross(y, is_upright ? unturned.y * -std::copysign(1.0, y.z) : unturned.z));
  return rotation_of({x, y, cross(x, y)});
}

}  // namespace seamline

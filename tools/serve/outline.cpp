#include "tools/serve/outline.h"

#include "core/rig/field.h"
#include "core/rig/fitting_output.h"
#include "core/rig/rig_rules.h"
#include "core/stitch/view/panorama_model.h"
#include "tools/output/encoder_settings.h"

namespace seamline::serve {

PanoramaWindow::PanoramaWindow(const Rig& rig, int widest) {
  using output::even_side;
  const Output fit = fitting_output(rig.cameras);
  const double scale = std::min(1.0, 1.0 * widest / std::max(fit.width, fit.height));
  framing = {"equirectangular", Cropping::none, {.fov = fit.fov}};
  drawn = {even_side(scale * fit.width + 0.5), even_side(scale * fit.height + 0.5)};
  const Box seen = fit.crop.value_or(Box{0, 0, 1.0 * fit.width, 1.0 * fit.height});
  rows = std::min(even_side(scale * (seen.bottom - seen.top) + 0.5), drawn.height);
  double first = scale * seen.top;
  // A whole sphere may be stretched to any shape but its own.
  if (fit.fov == 360) {
    const int height = std::max(even_side(drawn.width / 2.0 + 1), drawn.height);
    first += (height - std::exchange(drawn.height, height)) / 2.0;
  }
  first_row = std::min(static_cast<int>(first / 2) * 2, drawn.height - rows);
}

std::vector<Bearing> outline_of(const Output& output, const Look& look, Size size) {
  const kernels::Panorama picture = framed_panorama(output, look, size.width, size.height);
  if (is_cube(picture.projection)) return {};
  constexpr int steps = 12;
  // Just inside the edge, where a whole turn has not yet come round.
  const double right = size.width - 0.51;
  const double bottom = size.height - 0.51;
  const std::array<kernels::Double2, 5> corners{
      {{-0.49, -0.49}, {right, -0.49}, {right, bottom}, {-0.49, bottom}, {-0.49, -0.49}}};
  std::vector<Bearing> outline;
  for (int side = 0; side < 4; ++side) {
    for (int step = 0; step < steps; ++step) {
      const auto direction = picture.direction_of(
          corners[side] + (corners[side + 1] - corners[side]) * (1.0 * step / steps));
      if (!direction) continue;
      Bearing& bearing = outline.emplace_back(bearing_of(*direction));
      bearing.yaw = look.yaw + std::remainder(bearing.yaw - look.yaw, 360);
    }
  }
  return outline;
}

double widest_useful_fov(const Output& output) {
  const double limit =
      kernels::degrees(2 * widest_angle(lens_of(projection_named(output.projection))));
  return limit < 360 ? std::round(limit) * 5 / 6 : 360;
}

}  // namespace seamline::serve

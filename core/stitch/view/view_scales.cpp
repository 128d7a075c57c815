#include "core/stitch/view/view_scales.h"

#include <algorithm>
#include <utility>

#include "core/stitch/view/panorama_model.h"
#include "kernels/warp/pixel_scale.h"

namespace seamline {
namespace {

bool is_map(const kernels::Panorama& panorama) {
  return panorama.projection == kernels::Projection::top_down;
}

/// Of the matrix that has these columns.
Interval singular_values(const Double3& a, const Double3& b) {
  const double mean = (dot(a, a) + dot(b, b)) / 2;
  const double spread = std::hypot((dot(a, a) - dot(b, b)) / 2, dot(a, b));
  return {std::sqrt(std::max(mean - spread, 0.0)), std::sqrt(mean + spread)};
}

/// In the direction in which it has the least detail. A twentieth of the picture is left out at
/// each end, as a lens's very rim may have next to none.
Interval density_of(const Footprint& camera, bool on_ground) {
  const auto point_of = [&](int node) -> std::optional<Double3> {
    const auto& direction = camera.direction_of(node);
    if (!direction || !on_ground) return direction;
    return direction->y > 0 ? std::optional(*direction * (1 / direction->y)) : std::nullopt;
  };
  const Grid& grid = camera.grid();
  std::vector<double> densities;
  for (int node = 0; node + grid.columns < grid.size(); ++node) {
    if ((node + 1) % grid.columns == 0 || camera.edge_distance_of(node) < 0) continue;
    const auto here = point_of(node);
    const auto right = point_of(node + 1);
    const auto below = point_of(node + grid.columns);
    if (here && right && below)
      densities.push_back(grid.step / singular_values(*right - *here, *below - *here).most);
  }
  if (densities.empty()) return {};
  std::ranges::sort(densities);
  const std::size_t left_out = densities.size() / 20;
  return {densities[left_out], densities[densities.size() - 1 - left_out]};
}

Interval pixels_of(const kernels::Panorama& panorama) {
  const double step = std::min(panorama.step.x, panorama.step.y);
  if (is_map(panorama)) return {step, step};
  constexpr double nudge = 0.01;
  Interval pixels{HUGE_VAL, 0};
  // The edges and the middle, of the picture and of a cube map's face.
  for (const double down : {0.02, 0.25, 0.49, 0.98}) {
    for (const double across : {0.02, 0.49, 0.98}) {
      const Double2 at{across * panorama.width - 0.5, down * panorama.height - 0.5};
      const auto here = panorama.direction_of(at);
      const auto right = panorama.direction_of(at + Double2{nudge, 0});
      const auto below = panorama.direction_of(at + Double2{0, nudge});
      if (!here || !right || !below) continue;
      const double pixel =
          singular_values((*right - *here) * row_stretch(panorama, at.y), *below - *here).least /
          nudge;
      pixels = {std::min(pixels.least, pixel), std::max(pixels.most, pixel)};
    }
  }
  return pixels.least <= pixels.most ? pixels : Interval{step, step};
}

}  // namespace

ViewScales::ViewScales(const std::vector<Footprint>& cameras, const kernels::Panorama& panorama)
    : cameras_(cameras) {
  for (const Footprint& camera : cameras)
    densities_.push_back(density_of(camera, is_map(panorama)));
  set_view(panorama);
}

void ViewScales::set_view(const kernels::Panorama& panorama) {
  if (std::exchange(step_, panorama.step.x) != panorama.step.x) pixels_ = pixels_of(panorama);
  shown_ = cone_around(panorama);
}

Interval ViewScales::of_camera(int camera) const {
  if (!shown_.touches(cameras_[camera].cone())) return {};
  return {pixels_.least * densities_[camera].least, pixels_.most * densities_[camera].most};
}

}  // namespace seamline

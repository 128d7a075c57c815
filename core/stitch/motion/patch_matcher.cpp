#include "core/stitch/motion/patch_matcher.h"

#include <algorithm>

namespace seamline {
namespace {

using kernels::Axes;

/// Under these, in levels, a patch holds little but noise, banding or a smooth fall of light.
constexpr float least_gradient = 0.7F;
constexpr float least_contrast = 1.5F;
constexpr float least_correlation = 0.8F;

}  // namespace

std::vector<Double3> fibonacci_directions(double spacing) {
  const int count = static_cast<int>(4 * kernels::pi / (spacing * spacing));
  const double golden_angle = kernels::pi * (3 - std::sqrt(5.0));
  std::vector<Double3> directions(count);
  for (int i = 0; i < count; ++i)
    directions[i] = kernels::direction_at(i * golden_angle, std::asin((2 * i + 1.0) / count - 1));
  return directions;
}

Axes facing(const Double3& direction) {
  const Double3 x =
      normalised(cross(std::abs(direction.y) < 0.9 ? unturned.y : unturned.x, direction));
  return {x, cross(direction, x), direction};
}

PatchMatcher::PatchMatcher(double pixel, int slots, Backend backend)
    : pixel_(pixel),
      stored_(slots + 1, backend),
      requests_(slots + 1, backend),
      matches_(slots + 1, backend) {}

std::optional<kernels::PatchWindow> PatchMatcher::window_of(const StitchPlan& plan, int camera,
                                                            const Axes& patch) const {
  const Footprint& footprint = plan.cameras[camera];
  const kernels::CameraGeometry& geometry = footprint.model().geometry();
  const auto middle = geometry.pixel_of(patch.z);
  if (!middle || footprint.edge_distance_at(*middle) < margin()) return std::nullopt;
  constexpr double nudge = 1.0 / 64;
  const auto right = geometry.pixel_of(patch.z + patch.x * (nudge * pixel_));
  const auto below = geometry.pixel_of(patch.z + patch.y * (nudge * pixel_));
  if (!right || !below) return std::nullopt;
  const Double2 position = geometry.position_of(*middle);
  return kernels::PatchWindow{camera, to_float(position),
                              to_float((geometry.position_of(*right) - position) * (1 / nudge)),
                              to_float((geometry.position_of(*below) - position) * (1 / nudge))};
}

int PatchMatcher::add(const kernels::PatchRequest& request) {
  requests_.data()[count_] = request;
  return count_++;
}

void PatchMatcher::launch(const WarpSources& sources, int radius, Stream stream) {
  kernels::PatchMatchJob job{{}, requests_.data(), count_, radius, stored_.data(), matches_.data()};
  std::ranges::transform(sources, job.cameras.begin(), kernels::luma_of);
  seamline::launch(job, stream);
}

bool PatchMatcher::has_detail(int request) const {
  const kernels::PatchMatch& match = matches_.data()[request];
  return match.xx + match.yy > least_gradient * least_gradient;
}

bool PatchMatcher::sees_detail(int request) const {
  return matches_.data()[request].contrast > least_contrast;
}

std::optional<Sighting> PatchMatcher::sighting(const StitchPlan& plan, int request,
                                               const Axes& sought, const Axes& wanted) const {
  const kernels::PatchMatch& match = matches_.data()[request];
  if (!(match.correlation > least_correlation) || !has_detail(request)) return std::nullopt;
  const Double2 shift = to_double(match.shift);
  std::optional from = normalised(sought.to_world({shift.x * pixel_, shift.y * pixel_, 1}));
  // Further off, the window no longer follows the lens.
  if (std::abs(shift.x) + std::abs(shift.y) > 1.5) {
    const kernels::PatchWindow& window = requests_.data()[request].window;
    const Footprint& camera = plan.cameras[window.camera];
    const Double2 pixel = camera.model().geometry().pixel_at(to_double(window(match.shift)));
    from = camera.edge_distance_at(pixel) > margin() / 2 ? camera.model().direction_of(pixel)
                                                         : std::nullopt;
    if (!from) return std::nullopt;
  }
  // The structure tensor's eigenvectors. Noise alone gives an edge a little of the weaker.
  const double mean = (match.xx + match.yy) / 2;
  const double half = (match.xx - match.yy) / 2;
  const double apart = std::sqrt(half * half + match.xy * match.xy) + 1e-9;
  const double cosine = std::sqrt((1 + half / apart) / 2);
  const double sine = std::copysign(std::sqrt((1 - half / apart) / 2), match.xy);
  const double looseness = std::sqrt(std::max((mean - apart) / (mean + apart) - 0.03, 0.0));
  return Sighting{*from, wanted.z, wanted.to_world({cosine, sine, 0}),
                  wanted.to_world({-sine, cosine, 0}) * looseness};
}

}  // namespace seamline

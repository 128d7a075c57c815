#include "core/stitch/plan/seam_parameters.h"

#include <algorithm>

#include "core/rig/ground.h"
#include "kernels/seam/seam_path.h"

namespace seamline {
namespace {

using kernels::radians;

int doublings(double ratio) { return static_cast<int>(std::floor(std::log2(ratio))); }

/// The most pixels that strips have across the widest camera, which spans `angle`. Time grows with
/// their square.
double most_pixels_across(SeamParameters::Detail detail, const Rig& rig, double angle,
                          Backend backend) {
  if (detail == SeamParameters::Detail::gains) return 256;
  // Two cameras that stand apart have little fine detail in common.
  if (is_spread_out(rig)) return 640;
  if (backend == Backend::cuda) return 1280;
  // Parallax is an angle, so a narrower lens needs no finer pixels than a fisheye's.
  constexpr double fisheye = radians(200);
  return std::clamp(1152 * angle / fisheye, 640.0, 1152.0);
}

}  // namespace

SeamParameters::Detail SeamParameters::detail_for(const StitchSettings& settings) {
  const bool compares_pixels = settings.blend == Blend::multiband ||
                               settings.parallax == Parallax::automatic ||
                               settings.seam == Seam::adaptive;
  return compares_pixels ? Detail::pixels : Detail::gains;
}

int SeamParameters::band_planes_for(double width) const {
  const double widest = std::min(1.4 * width, 2 * correction_radius);
  return std::clamp(doublings(widest / first_band_width()) + 1, 0, kernels::max_levels);
}

SeamParameters::SeamParameters(const StitchSettings& settings, const Rig& rig,
                               const std::vector<Footprint>& cameras, Detail detail,
                               Backend backend, double coarsening)
    : detail(detail) {
  const bool matched = settings.parallax == Parallax::automatic;
  const bool adaptive = settings.seam == Seam::adaptive;

  double longest = 0;
  double shortest = kernels::pi;
  double camera_pixel = kernels::pi;
  for (const Footprint& camera : cameras) {
    const Bounds& bounds = camera.outline().bounds();
    const double pixel = 1 / camera.model().pixels_per_radian();
    const Double2 size = (bounds.most - bounds.least) * pixel;
    longest = std::max({longest, size.x, size.y});
    shortest = std::min({shortest, size.x, size.y});
    camera_pixel = std::min(camera_pixel, pixel);
  }
  // Matching needs the cameras' detail, and bands half of it.
  longest = std::min(longest, 4.0);
  radians_per_pixel = std::max(camera_pixel * (matched ? 1 : 2),
                               longest / most_pixels_across(detail, rig, longest, backend));
  radians_per_pixel = std::min(radians_per_pixel, radians(1)) * coarsening;
  correction_radius = std::max(std::min(radians(20), 0.3 * shortest),
                               std::min(16 * radians_per_pixel, radians(30)));
  gain_cell = correction_radius > 64 * radians_per_pixel ? 8 : 4;
  // The ground meets without them, so they only have to follow what stands on it.
  if (is_spread_out(rig)) search_interval = 0.095;

  mixing = settings.blend == Blend::none ? kernels::Mixing::cut : kernels::Mixing::feather;
  if (settings.blend == Blend::feather) feather = radians(settings.blend_width);
  if (settings.blend == Blend::multiband) {
    // The warp's feather stands for the finest bands.
    feather = first_band_width() / 2;
    band_planes = band_planes_for(kernels::pi);
  }

  constexpr int spare_offsets = 4;  // To see what comes from outside.
  if (adaptive) {
    path_range = std::min(0.6 * correction_radius, (kernels::home_offset - spare_offsets) *
                                                       kernels::path_cell * radians_per_pixel);
  }
  edge_margin =
      std::min(feather / 2, correction_radius / 10) + kernels::path_cell * radians_per_pixel;
  exact_within =
      (adaptive ? 0.03 : 0.08) * correction_radius + std::min(feather / 2, correction_radius / 4);
  if (matched) {
    // Below 0 is the calibration's error.
    least_disparity = -static_cast<int>(0.06 * correction_radius / radians_per_pixel) - 2;
    disparities = std::min(
        static_cast<int>(0.4 * correction_radius / radians_per_pixel - least_disparity) / 8 * 8 + 8,
        128);
    parallax_planes = std::clamp(doublings(correction_radius / radians_per_pixel / 4) + 1, 1,
                                 kernels::max_levels);
  }
  // Several nodes' worth, so that clamping never bends the values beside a seam.
  const double corrected_within = matched           ? correction_radius + path_range
                                  : band_planes > 0 ? correction_radius
                                                    : 0;
  seam_range = std::max({0.25, feather, 1.2 * corrected_within});
}

}  // namespace seamline

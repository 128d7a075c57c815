#include "core/stitch/plan/seam_parameters.h"

#include <algorithm>

#include "core/runtime/arguments.h"
#include "kernels/seam/seam_path.h"

namespace seamline {
namespace {

using kernels::radians;

int doublings(double ratio) { return static_cast<int>(std::floor(std::log2(ratio))); }

template <class Choice>
void choose(Choice& setting, Choice best) {
  if (setting == Choice::standard) setting = best;
}

}  // namespace

StitchSettings resolve(StitchSettings settings, int cameras, int width, int height,
                       Backend backend) {
  if (!(settings.blend_width >= 0 && settings.blend_width <= 180)) {
    refuse("The blend width must be from 0 to 180 degrees");
  }
  if (settings.bands < 0 || settings.bands > max_bands) {
    refuse("The number of bands must be from 0 to " + std::to_string(max_bands));
  }
  if (settings.exposure_reference < -1 || settings.exposure_reference >= cameras) {
    refuse("The exposure reference is camera " + std::to_string(settings.exposure_reference) +
           ", and the rig's last is " + std::to_string(cameras - 1));
  }
  const bool gpu = backend == Backend::cuda;
  const bool small = std::int64_t{width} * height <= 2048 * 1080;
  choose(settings.blend, gpu ? Blend::multiband : Blend::feather);
  choose(settings.exposure, Exposure::automatic);
  choose(settings.seam, gpu ? Seam::adaptive : Seam::fixed);
  choose(settings.parallax, gpu ? Parallax::automatic : Parallax::off);
  choose(settings.interpolation, gpu || small ? Interpolation::bicubic : Interpolation::bilinear);
  if (settings.blend == Blend::feather && settings.blend_width == 0) settings.blend_width = 10;
  if (settings.view == View::mask || settings.view == View::coverage) {
    // These show every camera wherever it sees, so there are no seams to work on.
    settings.seam = Seam::fixed;
    settings.parallax = Parallax::off;
    if (settings.exposure == Exposure::automatic) settings.exposure = Exposure::hold;
  }
  return settings;
}

SeamParameters::SeamParameters(const StitchSettings& settings,
                               const std::vector<Footprint>& cameras, double output_pixel,
                               double coarsening) {
  const bool seamless = settings.view == View::mask || settings.view == View::coverage;
  const bool multiband = settings.blend == Blend::multiband && !seamless;
  const bool matched = settings.parallax == Parallax::automatic;
  const bool routed = settings.seam == Seam::adaptive;
  const bool compared = settings.view == View::difference;

  double longest = 0;
  double shortest = kernels::pi;
  for (const Footprint& camera : cameras) {
    const Bounds& bounds = camera.outline().bounds();
    const Double2 size = (bounds.most - bounds.least) * (1 / camera.model().pixels_per_radian());
    longest = std::max({longest, size.x, size.y});
    shortest = std::min({shortest, size.x, size.y});
  }
  // Matching needs the output's detail, bands half of it, and gains hardly any.
  const bool fine = multiband || matched || routed || compared || settings.view == View::seams;
  radians_per_pixel =
      std::max(output_pixel * (matched ? 1 : 2), std::min(longest, 4.0) / (fine ? 1280 : 256));
  radians_per_pixel = std::min(radians_per_pixel, radians(1)) * coarsening;
  correction_radius = std::max(std::min(radians(20), 0.3 * shortest),
                               std::min(16 * radians_per_pixel, radians(30)));
  gain_cell = correction_radius > 64 * radians_per_pixel ? 8 : 4;

  mixing = seamless                        ? kernels::Mixing::equal
           : settings.blend == Blend::none ? kernels::Mixing::cut
                                           : kernels::Mixing::feather;
  if (mixing == kernels::Mixing::feather) feather = radians(settings.blend_width);
  band_cell = 2 * radians_per_pixel < 3 * output_pixel ? 4 : 2;
  if (multiband) {
    // Band n is blended over four of its pixels, and the warp's feather stands for the finest.
    const double asked = settings.bands > 0         ? output_pixel * (2 << settings.bands)
                         : settings.blend_width > 0 ? radians(settings.blend_width)
                                                    : kernels::pi;
    band_planes =
        std::clamp(doublings(std::min(1.4 * asked, 2 * correction_radius) / first_band_width()) + 1,
                   0, kernels::max_levels);
    feather = std::min(asked, first_band_width() / 2);
    bands = std::max(
        doublings(1.4 * (band_planes > 0 ? widest_band() : feather) / output_pixel) - 1, 1);
    if (band_planes > 0) corrected_within = widest_band() / 2;
  }

  constexpr int spare_offsets = 4;  // To see what comes from outside.
  if (routed) {
    path_range = std::min(0.6 * correction_radius, (kernels::home_offset - spare_offsets) *
                                                       kernels::path_cell * radians_per_pixel);
  }
  edge_margin =
      std::min(feather / 2, correction_radius / 10) + kernels::path_cell * radians_per_pixel;
  exact_within =
      (routed ? 0.03 : 0.08) * correction_radius + std::min(feather / 2, correction_radius / 4);
  if (matched) {
    // Below 0 is the calibration's error.
    least_disparity = -static_cast<int>(0.06 * correction_radius / radians_per_pixel) - 2;
    disparities = std::min(
        static_cast<int>(0.4 * correction_radius / radians_per_pixel - least_disparity) / 8 * 8 + 8,
        128);
    parallax_planes = std::clamp(doublings(correction_radius / radians_per_pixel / 4) + 1, 1,
                                 kernels::max_levels);
  }
  if (matched || compared) corrected_within = correction_radius + path_range;
  if (settings.view == View::seams)
    corrected_within = std::max(corrected_within, first_band_width());
  if (compared) band_planes = 1;
  has_band_field = band_planes > 0 || settings.view == View::seams;
  has_strips = band_planes > 0 || matched || routed || settings.exposure == Exposure::automatic;
}

}  // namespace seamline

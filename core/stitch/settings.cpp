#include "core/stitch/settings.h"

#include "core/rig/ground.h"
#include "core/runtime/arguments.h"
#include "core/stitch/plan/cpu_cost.h"

namespace seamline {
namespace {

template <class Choice>
void choose(Choice& setting, Choice best) {
  if (setting == Choice::standard) setting = best;
}

}  // namespace

void check_settings(const StitchSettings& settings, int cameras) {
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
}

StitchSettings resolve(StitchSettings settings, const Rig& rig, Backend backend) {
  check_settings(settings, static_cast<int>(rig.cameras.size()));
  if (is_spread_out(rig)) {
    // A warp would make the map untrue. A seam that moves would give ground to the camera that sees
    // it worse, and could pass between the two pictures of an obstacle and show neither.
    choose(settings.parallax, Parallax::off);
    choose(settings.seam, Seam::fixed);
  }
  if (settings.blend == Blend::standard || settings.seam == Seam::standard ||
      settings.parallax == Parallax::standard) {
    const bool corrects = backend == Backend::cuda || cpu_keeps_up_with(rig);
    choose(settings.blend, corrects ? Blend::multiband : Blend::feather);
    choose(settings.seam, corrects ? Seam::adaptive : Seam::fixed);
    choose(settings.parallax, corrects ? Parallax::automatic : Parallax::off);
  }
  choose(settings.exposure, Exposure::automatic);
  if (settings.blend == Blend::feather && settings.blend_width == 0) settings.blend_width = 10;
  settings.interpolation = Interpolation::standard;
  settings.view = View::panorama;
  return settings;
}

Interpolation resolve(Interpolation interpolation, Size size, Backend backend) {
  const bool small = std::int64_t{size.width} * size.height <= 2048 * 1080;
  choose(interpolation,
         backend == Backend::cuda || small ? Interpolation::bicubic : Interpolation::bilinear);
  return interpolation;
}

}  // namespace seamline

#include "core/stitch/plan/cpu_cost.h"

#include "core/stitch/plan/strip_layout.h"

namespace seamline {
namespace {

// One core's seconds, from a 2.6 GHz Xeon with near things on every seam. The panorama is taken to
// have the cameras' own detail.
constexpr double for_camera_pixel = 4e-9;
constexpr double for_strip_pixel = 170e-9;
/// Three cores of the four: they do not share the work perfectly.
constexpr double budget = 3.0 / 30;

}  // namespace

bool cpu_keeps_up_with(const Rig& rig) {
  std::vector<double> input_pixels(rig.input_count());
  for (const Camera& camera : rig.cameras)
    input_pixels[camera.input] = 1.0 * camera.width * camera.height;
  double seconds = 0;
  for (const double pixels : input_pixels) seconds += for_camera_pixel * pixels;
  if (seconds > budget) return false;

  const StitchSettings everything{
      .blend = Blend::multiband, .seam = Seam::adaptive, .parallax = Parallax::automatic};
  const std::vector<Footprint> cameras = footprints_of(rig);
  const SeamParameters parameters(everything, rig, cameras, SeamParameters::Detail::pixels,
                                  Backend::cpu);
  const StripLayout strips(find_overlaps(rig, cameras, Seams(cameras, parameters.feather),
                                         parameters.correction_radius, true),
                           parameters);
  return seconds + for_strip_pixel * strips.width * strips.height <= budget;
}

}  // namespace seamline

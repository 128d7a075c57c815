#include "core/stitch/view/view_sources.h"

#include <algorithm>
#include <utility>

namespace seamline {
namespace {

/// Each level costs a pass over the frame.
constexpr int most_levels_of_camera = 4;

}  // namespace

ViewSources choose_sources(const CameraPyramid& pyramid, const std::vector<Footprint>& cameras,
                           const ViewScales& scales, CameraPyramid::Detail detail) {
  const auto count = static_cast<int>(cameras.size());
  const int most_levels = std::min(kernels::max_sources / count, most_levels_of_camera);
  ViewSources sources{std::vector<CameraPyramid::Choice>(count)};
  for (int camera = 0; camera < count; ++camera) {
    const double pixels_per_radian = cameras[camera].model().pixels_per_radian();
    const auto [least, most] = scales.of_camera(camera);
    const int finest = pyramid.level_for(camera, least / pixels_per_radian, detail);
    const int coarsest = pyramid.level_for(camera, most / pixels_per_radian, detail);
    const int further = std::min(coarsest - finest, most_levels - 1);
    sources.choices[camera] = {camera, most_levels > 1 ? finest : (finest + coarsest) / 2};
    for (int i = 1, last = camera; i <= further; ++i) {
      const CameraPyramid::Choice choice{camera, finest + (coarsest - finest) * i / further};
      const auto from_scale =
          static_cast<float>(pyramid.least_pixel_for(choice, detail) * pixels_per_radian);
      const auto next = static_cast<std::uint8_t>(sources.choices.size());
      sources.ladder.rungs[std::exchange(last, next)] = {next, kernels::scale_code(from_scale)};
      sources.choices.push_back(choice);
    }
  }
  return sources;
}

}  // namespace seamline

#include "core/stitch/view/view_sources.h"

#include <algorithm>
#include <utility>

namespace seamline {
namespace {

static_assert(kernels::max_sources == max_cameras, "WarpSources holds a view's sources");

/// Each level costs a pass over the frame.
constexpr int most_levels_of_camera = 4;

/// The levels that would suit a camera's patches, and how many of them it gets.
struct LevelSpan {
  int finest;
  int coarsest;
  int count;

  /// They are spread evenly. One or two would leave too wide a gap if they were at the ends.
  [[nodiscard]] int level(int i) const {
    const double share = count > 2 ? i / (count - 1.0) : (i + 0.5) / count;
    return finest + static_cast<int>(share * (coarsest - finest) + 0.49);
  }
};

}  // namespace

ViewSources choose_sources(const CameraPyramid& pyramid, const std::vector<Footprint>& cameras,
                           const ViewScales& scales, CameraPyramid::Detail detail) {
  const auto density_of = [&](int camera) { return cameras[camera].model().pixels_per_radian(); };
  std::vector<LevelSpan> spans;
  int total = 0;
  for (int camera = 0; camera < std::ssize(cameras); ++camera) {
    const auto [least, most] = scales.of_camera(camera);
    const int finest = pyramid.level_for(camera, least / density_of(camera), detail);
    const int coarsest = pyramid.level_for(camera, most / density_of(camera), detail);
    spans.push_back({finest, coarsest, std::min(coarsest - finest + 1, most_levels_of_camera)});
    total += spans.back().count;
  }
  for (; total > kernels::max_sources; --total)
    --std::ranges::max_element(spans, {}, &LevelSpan::count)->count;

  ViewSources sources{std::vector<CameraPyramid::Choice>(cameras.size())};
  for (int camera = 0; camera < std::ssize(cameras); ++camera) {
    sources.choices[camera] = {camera, spans[camera].level(0)};
    for (int i = 1, last = camera; i < spans[camera].count; ++i) {
      const CameraPyramid::Choice choice{camera, spans[camera].level(i)};
      const double from_scale = pyramid.least_pixel_for(choice, detail) * density_of(camera);
      const auto next = static_cast<std::uint8_t>(sources.choices.size());
      sources.ladder.rungs[std::exchange(last, next)] = {
          next, kernels::scale_code(static_cast<float>(from_scale))};
      sources.choices.push_back(choice);
    }
  }
  return sources;
}

}  // namespace seamline

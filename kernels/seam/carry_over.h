// Resamples what is known in one plan's strips for another's, through the directions that they
// show.
#pragma once

#include "kernels/seam/seam_path.h"

namespace seamline::kernels {

/// The strips of the earlier plan.
struct EarlierStrips {
  const Strip* strips;
  int count;

  /// Where a place of a new strip was. Null unless the same two cameras met there, in a strip that
  /// lay much the same way.
  SEAMLINE_HOST_DEVICE const Strip* find(const Strip& strip, Float2& place) const {
    const auto direction = strip.direction_at(place);
    for (int i = 0; i < count && direction; ++i) {
      const Strip& earlier = strips[i];
      if (!earlier.on_seam || earlier.cameras[0] != strip.cameras[0] ||
          earlier.cameras[1] != strip.cameras[1] || dot(earlier.pole, strip.pole) < 0.99F) {
        continue;
      }
      const Float2 there = earlier.place_of(*direction);
      if (earlier.beyond(there) > 0.1F) continue;
      place = there;
      return &earlier;
    }
    return nullptr;
  }
};

/// Writes one plane of the disparities.
struct CarryDisparities {
  EarlierStrips earlier;
  Pyramid before;
  Atlas atlas;
  Pyramid after;
  int plane;

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    const float size = 1 << (after.first_level + plane);
    const Strip& strip = atlas.strip_at(static_cast<int>(row * size));
    Float2 place{(column + 0.5F) * size, (row + 0.5F) * size};
    Float2 disparity{};
    if (const Strip* was = earlier.find(strip, place)) {
      const Float2 old = before.read<Float2>(*was, lesser(plane, before.count - 1), place);
      disparity = {old.x * was->step.x / strip.step.x, old.y * was->step.y / strip.step.y};
    }
    after.planes[plane].row<Float2>(row)[column] = disparity;
  }
};

/// Writes each line's point of the seams' paths.
struct CarryPath {
  EarlierStrips earlier;
  const PathPoint* before;
  const Strip* strips;
  const PathLine* lines;
  PathPoint* after;

  SEAMLINE_HOST_DEVICE void operator()(int index, int /*row*/, int /*layer*/) const {
    const PathLine& line = lines[index];
    Float2 place = Float2{line.column + 0.5F, line.row + 0.5F} * path_cell;
    const Strip* was = earlier.find(strips[line.strip], place);
    after[index] = {home_offset, 0};
    if (was == nullptr || was->lines == 0 || line.slope == 0) return;
    const float moved = clamped<float>(path_margin(*was, before, place) / line.slope,
                                       line.first - home_offset, line.last - home_offset);
    after[index] = {home_offset + static_cast<int>(std::rint(moved)), moved * line.slope};
  }
};

}  // namespace seamline::kernels

#pragma once

#include "kernels/seam/interpolate.h"
#include "kernels/warp/warp.h"

namespace seamline::kernels {

/// For each tile, keeps the patches that can show in it as the seams lie now.
struct CullStep {
  Tiles all;
  Patch*
      kept;  ///< As many as `all` has. A patch keeps its index, unless it becomes its tile's first.
  std::uint32_t live;
  const CorrectionMaps* maps;  ///< By camera. Not read if all patches weigh the same.
  Blending blending;
  float corrected_within;  ///< Radians from a seam; 0 if the cameras have no other maps.

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    const int tile = row * all.columns + column;
    // As values of the seam planes, less their zero.
    const float half_width = 0.5F / blending.seam_slope;
    const float near = corrected_within / (2 * blending.seam_range);
    const bool weighed =
        blending.mixing != Mixing::equal && (near > 0 || all.patches[tile].next != Patch::none);

    std::array<Float2, max_sources> ranges;
    float assured = -1;  // The most that one camera has in all of the tile.
    for_each_live(tile, [&](int /*index*/, const Patch& patch) {
      ranges[patch.camera] = weighed ? range_of(patch) : Float2{0, 0};
      if (patch.coverage == Patch::none) assured = greater(assured, ranges[patch.camera].x);
    });
    const float floor =
        !weighed ? -1
        : blending.mixing == Mixing::cut
            ? assured
            : lesser(-half_width,
                     assured > -0.9F * half_width ? 0 : assured - 10 / Blending::halvings);
    int last = Patch::none;
    bool smooth_weights = blending.mixing == Mixing::feather;
    for_each_live(tile, [&](int index, Patch patch) {
      const auto [least, most] = ranges[patch.camera];
      if (most < floor) return;
      smooth_weights = smooth_weights && patch.coverage == Patch::none &&
                       patch.positions == Patch::none && most - least < 0.3F * half_width;
      patch.corrected = near > 0 && least < near;
      patch.next = Patch::none;
      if (last != Patch::none) kept[last].next = index;
      last = last == Patch::none ? tile : index;
      kept[last] = patch;
    });
    if (last == Patch::none) kept[tile] = {};
    kept[tile].smooth_weights = smooth_weights && last != Patch::none;
  }

 private:
  template <class Visit>
  SEAMLINE_HOST_DEVICE void for_each_live(int tile, Visit visit) const {
    for (int i = tile; i != Patch::none; i = all.patches[i].next) {
      const Patch& patch = all.patches[i];
      if (patch.camera != Patch::none && (live >> patch.camera & 1) != 0) visit(i, patch);
    }
  }

  /// Bounds what the camera's seam plane can give within the patch.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 range_of(const Patch& patch) const {
    const SampledPlane& seam = maps[patch.camera].seam;
    const ConstPlaneView& nodes = seam.view;
    const auto corner = [&](int i) {
      const Float2 at = seam.placement(
          {patch.source_bounds[i] / 65535.0F, patch.source_bounds[i + 1] / 65535.0F});
      return Float2{clamped(at.x - 0.5F, 0.0F, nodes.width - 1.001F),
                    clamped(at.y - 0.5F, 0.0F, nodes.height - 1.001F)};
    };
    const Float2 first = corner(0);
    const Float2 last = corner(2);
    // A bilinear surface has its extremes at nodes, or where the bounds cut the lines between them.
    // Where nodes are many, those just outside do as well.
    const bool dense = last.x - first.x + last.y - first.y > 6;
    const int right = static_cast<int>(last.x) + 1;
    const int bottom = static_cast<int>(last.y) + 1;
    float least = 65535;
    float most = 0;
    const auto take = [&](float value) {
      least = lesser(least, value);
      most = greater(most, value);
    };
    // A GPU's thread would wait for each load in turn, so many nodes are read in blocks.
    constexpr int block = 4;
    const int step = dense ? block : 1;
    for (int row = static_cast<int>(first.y); row <= bottom; row += step) {
      for (int column = static_cast<int>(first.x); column <= right; column += step) {
        if (!dense) {
          take(interpolate<std::uint16_t>(nodes, {clamped<float>(column, first.x, last.x),
                                                  clamped<float>(row, first.y, last.y)}));
          continue;
        }
        SEAMLINE_UNROLL
        for (int i = 0; i < block * block; ++i) {
          take(nodes.row<const std::uint16_t>(
              lesser(row + i / block, bottom))[lesser(column + i % block, right)]);
        }
      }
    }
    return {least / 65535 - field_zero, most / 65535 - field_zero};
  }
};

}  // namespace seamline::kernels

#pragma once

#include "kernels/seam/interpolate.h"
#include "kernels/warp/pixel_scale.h"
#include "kernels/warp/warp.h"

namespace seamline::kernels {

/// Calls visit(index, patch) for those of a tile's patches whose cameras are live.
template <class Visit>
SEAMLINE_HOST_DEVICE void for_each_live(const Tiles& tiles, int tile, std::uint32_t live,
                                        Visit visit) {
  for (int i = tile; i != Patch::none; i = tiles.patches[i].next) {
    const Patch& patch = tiles.patches[i];
    if (patch.camera != Patch::none && (live >> patch.camera & 1) != 0) visit(i, patch);
  }
}

/// Finds the least and the greatest value of the seam plane in each patch, less its zero. The
/// layers share out a tile's cameras, as a large tile would keep one thread of a GPU too long.
struct MeasurePatches {
  Tiles all;
  std::uint32_t live;
  const CorrectionMaps* maps;  ///< By camera.
  int layers;
  Float2* ranges;  ///< By patch.
  /// A range that lies further than this from zero may be given a node too wide.
  float exact_within = 1;

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int layer) const {
    int turn = 0;
    for_each_live(all, row * all.columns + column, live, [&](int index, const Patch& patch) {
      if (turn == layer) ranges[index] = range_of(patch);
      turn = turn + 1 < layers ? turn + 1 : 0;
    });
  }

 private:
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 range_of(const Patch& patch) const {
    const SampledPlane& seam = maps[patch.camera].seam;
    const ConstPlaneView& nodes = seam.view;
    const auto node_at = [&](const Float2& position) {
      const Float2 at = seam.placement(position);
      return Float2{clamped(at.x - 0.5F, 0.0F, nodes.width - 1.001F),
                    clamped(at.y - 0.5F, 0.0F, nodes.height - 1.001F)};
    };
    const Float2 first = node_at(patch.bounds().least);
    const Float2 last = node_at(patch.bounds().most);
    const auto less_zero = [](const Float2& codes) {
      return codes * (1.0F / 65535) - Float2{field_zero, field_zero};
    };
    // A bilinear surface has its extremes at nodes, or where the bounds cut the lines between them.
    // Where nodes are many, those just outside do as well.
    const bool dense = last.x - first.x + last.y - first.y > 6;
    if (nodes.width >= 4 && (dense || exact_within < 1)) {
      const Float2 range =
          less_zero(range_of_nodes(nodes, static_cast<int>(first.x), static_cast<int>(first.y),
                                   static_cast<int>(last.x) + 1, static_cast<int>(last.y) + 1));
      if (dense || range.x > exact_within || range.y < -exact_within) return range;
    }
    return less_zero(range_between(nodes, first, last));
  }

  /// A GPU's thread would wait for each load in turn, so they are read in blocks.
  static SEAMLINE_HOST_DEVICE Float2 range_of_nodes(const ConstPlaneView& nodes, int left, int top,
                                                    int right, int bottom) {
    constexpr int block = 4;
    // For each column of a block, so that a CPU compares them at once.
    std::array<std::uint16_t, block> least{65535, 65535, 65535, 65535};
    std::array<std::uint16_t, block> most{};
    for (int x = left; x <= right; x += block) {
      const int first = greater(lesser(x, right + 1 - block), 0);
      for (int y = top; y <= bottom; y += 2 * block) {
        SEAMLINE_UNROLL
        for (int j = 0; j < 2 * block; ++j) {
          const auto* row = nodes.row<const std::uint16_t>(lesser(y + j, bottom)) + first;
          for (int i = 0; i < block; ++i)
            least[i] = lesser(least[i], row[i]), most[i] = greater(most[i], row[i]);
        }
      }
    }
    return {1.0F * lesser(lesser(least[0], least[1]), lesser(least[2], least[3])),
            1.0F * greater(greater(most[0], most[1]), greater(most[2], most[3]))};
  }

  static SEAMLINE_HOST_DEVICE Float2 range_between(const ConstPlaneView& nodes, const Float2& first,
                                                   const Float2& last) {
    Float2 range{65535, 0};
    for (int row = static_cast<int>(first.y); row <= static_cast<int>(last.y) + 1; ++row) {
      for (int column = static_cast<int>(first.x); column <= static_cast<int>(last.x) + 1;
           ++column) {
        const float value = interpolate<std::uint16_t>(
            nodes, {clamped<float>(column, first.x, last.x), clamped<float>(row, first.y, last.y)});
        range = {lesser(range.x, value), greater(range.y, value)};
      }
    }
    return range;
  }
};

/// For each tile, keeps the patches that can show in it as the seams lie now, and gives each its
/// source.
struct CullStep {
  Tiles all;
  Patch*
      kept;  ///< As many as `all` has. A patch keeps its index, unless it becomes its tile's first.
  std::uint32_t live;
  const Float2* ranges;  ///< From MeasurePatches. Not read if all patches weigh the same.
  Blending blending;
  float corrected_within;  ///< Radians from a seam; 0 if the cameras have no other maps.
  SourceLadder ladder;

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    const int tile = row * all.columns + column;
    // As values of the seam planes, less their zero.
    const float half_width = 0.5F / blending.seam_slope;
    const float near = corrected_within / (2 * blending.seam_range);
    const bool weighed =
        blending.mixing != Mixing::equal && (near > 0 || all.patches[tile].next != Patch::none);

    const auto range_of = [&](int index) { return weighed ? ranges[index] : Float2{0, 0}; };
    float assured = -1;  // The most that one camera has in all of the tile.
    for_each_live(all, tile, live, [&](int index, const Patch& patch) {
      if (patch.coverage == Patch::none) assured = greater(assured, range_of(index).x);
    });
    const float floor =
        !weighed ? -1
        : blending.mixing == Mixing::cut
            ? assured
            : lesser(-half_width,
                     assured > -0.9F * half_width ? 0 : assured - 10 / Blending::halvings);
    int last = Patch::none;
    bool smooth_weights = blending.mixing == Mixing::feather;
    for_each_live(all, tile, live, [&](int index, const Patch& laid) {
      const auto [least, most] = range_of(index);
      if (most < floor) return;
      Patch patch = laid;
      smooth_weights = smooth_weights && patch.coverage == Patch::none &&
                       patch.positions == Patch::none && most - least < 0.3F * half_width;
      patch.corrected = near > 0 && least < near;
      patch.source = ladder.source_for(patch.camera, patch.scale);
      patch.next = Patch::none;
      if (last != Patch::none) kept[last].next = index;
      last = last == Patch::none ? tile : index;
      kept[last] = patch;
    });
    if (last == Patch::none) kept[tile] = {};
    kept[tile].smooth_weights = smooth_weights && last != Patch::none;
  }
};

}  // namespace seamline::kernels

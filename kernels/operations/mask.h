// Coverage masks: a 32-bit word for each pixel, with bit k + 1 set where camera k covers it.
#pragma once

#include <array>

#include "kernels/runtime/plane_view.h"
#include "kernels/warp/tiles.h"

namespace seamline::kernels {

inline constexpr float no_position = -100000.0F;

SEAMLINE_HOST_DEVICE std::uint32_t bit_of(int camera) { return 2U << camera; }

struct PlacedMap {
  ConstPlaneView positions;  ///< Of Float2.
  int left;
  int top;
};

/// From two cameras' coordinate maps.
struct PairMaskJob {
  std::array<PlacedMap, 2> maps;
  int wrap_width;
  int left;
  int top;
  PlaneView mask;

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::uint32_t word_at(int x, int y) const {
    std::uint32_t word = 0;
    for (int k = 0; k < 2; ++k) {
      const PlacedMap& map = maps[k];
      int map_x = (x + left - map.left) % wrap_width;
      if (map_x < 0) map_x += wrap_width;
      const int map_y = y + top - map.top;
      if (map_x >= map.positions.width || map_y < 0 || map_y >= map.positions.height) continue;
      const Float2 position = map.positions.row<const Float2>(map_y)[map_x];
      if (position.x != no_position && position.y != no_position) word |= bit_of(k);
    }
    return word;
  }
};
void run(const PairMaskJob& job, Cpu target);
void run(const PairMaskJob& job, Cuda target);

/// From a plan that lists every camera that covers each tile.
struct TileMaskJob {
  Tiles tiles;
  PlaneView mask;

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::uint32_t word_at(int x, int y) const {
    std::uint32_t word = 0;
    for (int i = y / tile_height * tiles.columns + x / tile_width; i != Patch::none;) {
      const Patch& patch = tiles.patches[i];
      const bool covers =
          patch.coverage == Patch::none ||
          (tiles.coverages[patch.coverage][y % tile_height] >> x % tile_width & 1) != 0;
      if (patch.camera != Patch::none && covers) word |= bit_of(patch.camera);
      i = patch.next;
    }
    return word;
  }
};
void run(const TileMaskJob& job, Cpu target);
void run(const TileMaskJob& job, Cuda target);

}  // namespace seamline::kernels

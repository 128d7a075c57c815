// Where the 2x2 blocks of a tile lie in a camera.
#pragma once

#include "kernels/warp/warp.h"

namespace seamline::kernels {

using Positions = std::array<Float2, 4>;

/// A block's middle, and the moves from there by half a pixel.
struct Span {
  Float2 middle, across, down;

  /// `pixels` count from the block's first.
  [[nodiscard]] __device__ Float2 at(const Float2& pixels) const {
    return middle + across * (2 * pixels.x - 1) + down * (2 * pixels.y - 1);
  }
  [[nodiscard]] __device__ Positions pixels() const {
    const Float2 top = middle - down;
    const Float2 bottom = middle + down;
    return {top - across, top + across, bottom - across, bottom + across};
  }
};

__device__ __forceinline__ Span span_of(const Positions& at) {
  const auto move_by = [&](const Float2& pixels) {
    return Float2{move_in_block(at[0].x, at[1].x, at[2].x, pixels),
                  move_in_block(at[0].y, at[1].y, at[2].y, pixels)};
  };
  const Float2 across = move_by({0.5F, 0});
  const Float2 down = move_by({0, 0.5F});
  return {at[0] + across + down, across, down};
}

/// The blocks of a surface that start in one column of the tile. Within each it counts as flat.
class BlockColumn {
 public:
  __device__ BlockColumn(const Biquadratic& surface, int x) {
    const float s = tile_s(x) + 1.0F / tile_width;
    middle_ = surface.column(s);
#pragma unroll
    for (int i = 0; i < 3; ++i) across_.terms[i] = slope_of(surface.terms[i], s, tile_width);
  }

  static __device__ float t_of(int y) { return tile_t(y) + 1.0F / tile_height; }
  [[nodiscard]] __device__ Float2 middle_at(float t) const { return middle_.at(t); }
  [[nodiscard]] __device__ Span span_at(float t, const Float2& middle) const {
    return {middle, across_.at(t), slope_of(middle_, t, tile_height)};
  }
  [[nodiscard]] __device__ Span at(int y) const { return span_at(t_of(y), middle_at(t_of(y))); }

 private:
  /// Over half a pixel.
  static __device__ Float2 slope_of(const Curve& curve, float v, int pixels) {
    return curve.terms[1] * (1.0F / pixels) + curve.terms[2] * (v * (2.0F / pixels));
  }

  Curve middle_;
  Curve across_;
};

/// Of the block at (x, y) of a tile.
__device__ __forceinline__ Positions look_up(const TilePositions& table, int x, int y) {
  const Float2* first = &table[y * tile_width + x];
  return {first[0], first[1], first[tile_width], first[tile_width + 1]};
}

}  // namespace seamline::kernels

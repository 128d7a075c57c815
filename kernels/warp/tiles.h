// The stitch plan as the kernels read it.
//
// The panorama is cut into tiles, and a tile has a patch for each camera that it needs. A patch
// says where the tile's pixels lie in that camera, as a polynomial: a map with a position for every
// pixel would be more bytes than the pictures are.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/geometry/outline.h"

namespace seamline::kernels {

inline constexpr int tile_width = 32;
inline constexpr int tile_height = 16;
inline constexpr int tile_pixels = tile_width * tile_height;

/// A pixel's place in its tile, from -1 at one edge to 1 at the other.
SEAMLINE_HOST_DEVICE float tile_s(int x) { return (x + 0.5F) * (2.0F / tile_width) - 1; }
SEAMLINE_HOST_DEVICE float tile_t(int y) { return (y + 0.5F) * (2.0F / tile_height) - 1; }

/// A position that is quadratic in one variable. Positions run from 0 at a picture's top left
/// corner to 1 at its bottom right, so they hold for frames of any size.
struct Curve {
  std::array<Float2, 3> terms;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 at(float v) const {
    return {terms[0].x + v * (terms[1].x + v * terms[2].x),
            terms[0].y + v * (terms[1].y + v * terms[2].y)};
  }
};

/// A position that is quadratic in both s and t.
struct Biquadratic {
  std::array<Curve, 3> terms;  ///< Of 1, t and t^2; each a curve in s.

  [[nodiscard]] SEAMLINE_HOST_DEVICE Curve column(float s) const {
    return {{terms[0].at(s), terms[1].at(s), terms[2].at(s)}};
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE Curve row(float t) const {
    const auto term = [&](int i) {
      return Curve{{terms[0].terms[i], terms[1].terms[i], terms[2].terms[i]}}.at(t);
    };
    return {{term(0), term(1), term(2)}};
  }
};

/// Bit x of word y is set where the camera sees that pixel of the tile.
using TileCoverage = std::array<std::uint32_t, tile_height>;
/// Row by row. Every position is finite, seen or not.
using TilePositions = std::array<Float2, tile_pixels>;

struct alignas(16) Patch {
  static constexpr std::int32_t none = -1;

  /// Once culled, none only in a tile that no camera sees.
  int camera : 8 = none;
  /// Once culled, which of the warp's sources it reads.
  int source : 8 = 0;
  /// Its scale_code() in the camera. 0 where that is not known.
  unsigned scale : 8 = 0;
  /// Near enough to a seam for the camera's maps to matter.
  bool corrected : 1 = false;
  /// In a tile's first: no weight changes by much within a 2x2 block.
  bool smooth_weights : 1 = false;
  std::int32_t next = none;       ///< The tile's next patch.
  std::int32_t coverage = none;   ///< In Tiles::coverages; none if the camera sees every pixel.
  std::int32_t positions = none;  ///< In Tiles::positions, where `surface` would err too much.
  Biquadratic surface{};
  /// The least x and y of the positions that it shows, then the greatest, in 65535ths.
  std::array<std::uint16_t, 4> source_bounds{};

  [[nodiscard]] SEAMLINE_HOST_DEVICE FloatBounds bounds() const {
    const auto corner = [&](int i) {
      return Float2{1.0F * source_bounds[i], 1.0F * source_bounds[i + 1]} * (1.0F / 65535);
    };
    return {corner(0), corner(2)};
  }
};

struct Tiles {
  /// The first columns x rows are each tile's first, row by row, which saves a dependent load.
  const Patch* patches;
  const TileCoverage* coverages;
  const TilePositions* positions;
  int columns;
  int rows;

  /// Where a pixel lies in its tile's first camera, near enough for vignetting: as if the tile were
  /// flat.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 position_at(unsigned x, unsigned y) const {
    const Patch& patch = patches[y / tile_height * columns + x / tile_width];
    x %= tile_width;
    y %= tile_height;
    if (patch.positions != Patch::none) return positions[patch.positions][y * tile_width + x];
    const auto& terms = patch.surface.terms;
    return terms[0].terms[0] + terms[0].terms[1] * tile_s(x) + terms[1].terms[0] * tile_t(y);
  }
};

}  // namespace seamline::kernels

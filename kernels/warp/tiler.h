// Lays the tiles of a picture: finds which cameras see each one, and where.
//
// A survey probes each tile at a few points, and fits a patch's surface to them. Where that cannot
// tell which pixels the camera sees, or where they lie, it leaves the patch to be traced.
#pragma once

#include <atomic>
#include <variant>

#include "kernels/geometry/camera.h"
#include "kernels/geometry/outline.h"
#include "kernels/geometry/projection.h"
#include "kernels/seam/strips.h"
#include "kernels/warp/pixel_scale.h"
#include "kernels/warp/tiles.h"

namespace seamline::kernels {

// A PixelToRay says what a picture shows. cameras_in(tile) has a bit for each camera that the tile
// may need, and direction_of(tile, pixel) takes any point of the tile, on its very edge too.
// stretch_of(tile) is as row_stretch().

struct TileCorner {
  int left;
  int top;
};

struct PanoramaRays {
  BasicPanorama<float> panorama;

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::uint32_t cameras_in(TileCorner tile) const {
    const Float2 first{1.0F * tile.left, 1.0F * tile.top};
    const FloatBounds pixels{first, first + Float2{tile_width - 1, tile_height - 1}};
    return panorama.direction_of(pixels.nearest_to(panorama.centre)) ? ~0U : 0U;
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::optional<Float3> direction_of(TileCorner /*tile*/,
                                                                        const Float2& pixel) const {
    return panorama.direction_of(pixel);
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE float stretch_of(TileCorner tile) const {
    return row_stretch(panorama, tile.top + (tile_height - 1) / 2.0F);
  }
};

/// The strips as their first cameras see them, and beside that as their second ones do.
struct StripRays {
  Atlas atlas;

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::uint32_t cameras_in(TileCorner tile) const {
    return 1U << atlas.strip_at(tile.top).cameras[tile.left / atlas.width];
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::optional<Float3> direction_of(TileCorner tile,
                                                                        const Float2& pixel) const {
    const int first_column = tile.left / atlas.width * atlas.width;
    return atlas.strip_at(tile.top).direction_at(pixel + Float2{0.5F - first_column, 0.5F});
  }
  [[nodiscard]] static SEAMLINE_HOST_DEVICE float stretch_of(TileCorner /*tile*/) { return 1; }
};

using PixelToRay = std::variant<PanoramaRays, StripRays>;

struct TiledCamera {
  BasicCameraGeometry<float> geometry;
  Outline outline;
  BasicCone<float> cone;  ///< Holds all that it shows.
  float rounding;         ///< How many of its pixels floats may put a direction off by.
};

/// The lengths of a tiling's arrays.
struct TileCounts {
  int later_patches;  ///< Past each tile's first.
  int traces;
  int tables;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool fit_in(const TileCounts& room) const {
    return later_patches <= room.later_patches && traces <= room.traces && tables <= room.tables;
  }
};

/// A patch that is left to be traced. Its coverage has the same index as this.
struct Trace {
  int patch;
  int tile;
  bool fitted;  ///< Its surface is good.
};

/// All pointers are in the back end's memory.
struct TileJob {
  const TiledCamera* cameras;
  int camera_count;
  float tolerance;  ///< The most that a surface may be off, in its camera's pixels.

  int columns;
  int rows;
  Patch* patches;
  Trace* traces;
  TileCoverage* coverages;
  TilePositions* tables;
  TileCounts room;
  TileCounts* used;

  [[nodiscard]] SEAMLINE_HOST_DEVICE TileCorner corner_of(int tile) const {
    return {tile % columns * tile_width, tile / columns * tile_height};
  }
};

/// Unless `*job.used` then fits in `job.room`, at least that much room is needed. The tiles are
/// still safe to draw, but the patches that found no room are missing.
void run(const TileJob& job, const PixelToRay& rays, Cpu target);
void run(const TileJob& job, const PixelToRay& rays, Cuda target);

/// The next place in an array that many threads fill.
SEAMLINE_HOST_DEVICE int take_place(int& count) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&count, 1);
#else
  return std::atomic_ref(count).fetch_add(1, std::memory_order_relaxed);
#endif
}

/// Patch::source_bounds, for a rectangle of positions.
SEAMLINE_HOST_DEVICE std::array<std::uint16_t, 4> source_bounds_of(const FloatBounds& positions) {
  const auto& [least, most] = positions;
  const auto code = [](float position, int up) {
    return static_cast<std::uint16_t>(clamped(position * 65535 + up, 0.0F, 65535.0F));
  };
  return {code(least.x, 0), code(least.y, 0), code(most.x, 1), code(most.y, 1)};
}

}  // namespace seamline::kernels

// The second step of tiler.h: the patches that the survey left, pixel by pixel.
#pragma once

#include "kernels/warp/tiler.h"

namespace seamline::kernels {

/// How many there are to trace once the survey is over.
SEAMLINE_HOST_DEVICE int traces_due(const TileJob& job) {
  return lesser(job.used->traces, job.room.traces);
}

/// What a team shares while it traces a patch.
struct TraceSheet {
  std::array<bool, tile_pixels> seen;
  TilePositions positions;
  TileCoverage coverage;
  std::array<FloatBounds, tile_height> row_bounds;  ///< Of each row's positions.
  int table;

  SEAMLINE_HOST_DEVICE void sum_up_row(int y, bool with_bounds) {
    std::uint32_t word = 0;
    for (int x = 0; x < tile_width; ++x) {
      if (!seen[y * tile_width + x]) continue;
      if (with_bounds) {
        const Float2 at = positions[y * tile_width + x];
        if (word == 0) row_bounds[y] = {at, at};
        row_bounds[y].include(at);
      }
      word |= 1U << x;
    }
    coverage[y] = word;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE FloatBounds source_bounds() const {
    FloatBounds all{{2, 2}, {-1, -1}};
    for (int y = 0; y < tile_height; ++y) {
      if (coverage[y] == 0) continue;
      all.include(row_bounds[y].least);
      all.include(row_bounds[y].most);
    }
    return all;
  }

  /// A 2x2 block's chroma is placed from its pixels, so one that is not seen goes beside one that
  /// is.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 filled_position(int i) const {
    const int beside = i ^ 1;
    const int above_or_below = i ^ tile_width;
    const int opposite = beside ^ tile_width;
    return seen[i]                ? positions[i]
           : seen[beside]         ? positions[beside]
           : seen[above_or_below] ? positions[above_or_below]
           : seen[opposite]       ? positions[opposite]
                                  : Float2{0, 0};
  }
};

/// A patch whose camera sees none of its tile stays in the tile's list, with no camera.
template <class AnyRays, class Team>
SEAMLINE_HOST_DEVICE void trace_patch(const TileJob& job, const AnyRays& rays, int index,
                                      const Team& team, TraceSheet& sheet) {
  const Trace trace = job.traces[index];
  if (trace.patch == Patch::none) return;
  const TileCorner tile = job.corner_of(trace.tile);
  Patch& patch = job.patches[trace.patch];
  const TiledCamera& camera = job.cameras[patch.camera];

  team.each(tile_pixels, [&](int i) {
    const int x = i % tile_width;
    const int y = i / tile_width;
    if (trace.fitted) {
      const Float2 position = patch.surface.column(tile_s(x)).at(tile_t(y));
      sheet.seen[i] = camera.outline.shows(camera.geometry.pixel_at(position));
      return;
    }
    const auto direction = rays.direction_of(tile, {1.0F * (tile.left + x), 1.0F * (tile.top + y)});
    const auto pixel = direction ? camera.geometry.pixel_of(*direction) : std::nullopt;
    sheet.seen[i] = pixel && camera.outline.shows(*pixel);
    if (pixel) sheet.positions[i] = camera.geometry.position_of(*pixel);
  });
  team.each(tile_height, [&](int y) { sheet.sum_up_row(y, !trace.fitted); });
  team.each(1, [&](int /*only*/) {
    std::uint32_t any = 0;
    std::uint32_t all = ~0U;
    for (const std::uint32_t word : sheet.coverage) {
      any |= word;
      all &= word;
    }
    job.coverages[index] = sheet.coverage;
    if (any == 0) patch.camera = Patch::none;
    if (all == ~0U) patch.coverage = Patch::none;
    if (any != 0 && !trace.fitted) {
      patch.positions = take_place(job.used->tables);
      patch.source_bounds = source_bounds_of(sheet.source_bounds());
    }
    if (patch.positions >= job.room.tables) patch.camera = patch.positions = Patch::none;
    sheet.table = patch.positions;
  });
  team.each(sheet.table == Patch::none ? 0 : tile_pixels,
            [&](int i) { job.tables[sheet.table][i] = sheet.filled_position(i); });
}

}  // namespace seamline::kernels

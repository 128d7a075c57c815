// A warp of threads draws one tile. A thread holds 2x2 blocks of pixels, and adds up the tile's
// patches for them in registers. The four threads that the texture unit serves together hold a
// square, which costs the same however a camera is turned. Bound by the texture unit and by issuing
// instructions.
#pragma once

#include "kernels/cuda/block_read.cuh"

namespace seamline::kernels {

__device__ __forceinline__ Patch load_patch(const Patch* patch) {
  Patch loaded = load_whole(patch);
  // The same in every thread, which the compiler must know to use the textures without a loop.
  int& camera_and_flags = *reinterpret_cast<int*>(&loaded);
  camera_and_flags = __shfl_sync(~0U, camera_and_flags, 0);
  return loaded;
}

__device__ __forceinline__ void prefetch_patch(const Patch* patch) {
  constexpr int sector = 32;
  prefetch(reinterpret_cast<const std::uint8_t*>(patch) +
           threadIdx.x % (sizeof(Patch) / sector) * sector);
}

/// A warp draws a tile in four passes, of which it may leave some to other warps.
struct Share {
  static constexpr int passes = 4;

  int left, top;  ///< Of the tile, in the frame.
  int first_pass, end_pass;
};

/// A thread's block in a tile.
struct Place {
  int x, y;

  /// Each pass spans the tile's width, so that its stores fill whole sectors.
  static __device__ Place in_row(int pass) {
    const unsigned lane = threadIdx.x;
    return {static_cast<int>(lane / 4 * 4 + lane % 2 * 2), static_cast<int>(4 * pass + (lane & 2))};
  }
  /// Each pass spans its height, so that it may lie all on one side of a seam.
  static __device__ Place in_column(int pass) {
    const unsigned lane = threadIdx.x;
    return {static_cast<int>(8 * pass + (lane & 4) + lane % 2 * 2),
            static_cast<int>(lane / 8 * 4 + (lane & 2))};
  }
};

__device__ __forceinline__ float weight_at(const WarpArguments& job, const Patch& patch,
                                           const Float2& position) {
  const TexturedSource& source = job.sources[patch.source];
  return job.blending.weight_of(fetch<float>(source.seam, source.seam_placement(position)));
}

/// Bit i is for pixel i of the block at (x, y).
__device__ __forceinline__ unsigned seen_pixels(const Tiles& tiles, const Patch& patch, int x,
                                                int y) {
  if (patch.coverage == Patch::none) return 0xF;
  const std::uint32_t* rows = &tiles.coverages[patch.coverage][y];
  return (rows[0] >> x & 3) | (rows[1] >> x & 3) << 2;
}

/// For each pixel of the block at (x, y), and for its chroma site.
using Weights = std::array<float, 5>;

__device__ __forceinline__ Weights weigh(const WarpArguments& job, const Patch& patch, int x, int y,
                                         const Positions& at) {
  Weights weights{1, 1, 1, 1};
  if (job.blending.mixing != Mixing::equal) {
#pragma unroll
    for (int i = 0; i < 4; ++i) weights[i] = weight_at(job, patch, at[i]);
  }
  if (patch.coverage != Patch::none) {
    const unsigned seen = seen_pixels(job.tiles, patch, x, y);
#pragma unroll
    for (int i = 0; i < 4; ++i) weights[i] = (seen >> i & 1) != 0 ? weights[i] : 0;
  }
  weights[4] = weights[0] + weights[1] + weights[2] + weights[3];
  return weights;
}

/// Most tiles: it has one camera, with a surface, and it lies inside an aligned frame.
template <Path path, Kind kind, bool bicubic>
__device__ __forceinline__ void draw_whole(const WarpArguments& job, const Patch& patch,
                                           const Share& share) {
  const BlockReader<path, kind, bicubic> reader(job, patch);
  const auto [x, first_y] = Place::in_row(share.first_pass);
  const BlockColumn column(patch.surface, x);
  if (share.first_pass == 0) reader.ask_for(column.at(threadIdx.x % 8 * 2));
  constexpr int count = bicubic ? 1 : 2;
  // The maps are read a block ahead, as the camera's reads have to wait for them.
  float t = BlockColumn::t_of(first_y);
  Float2 middle = column.middle_at(t);
  MapSample coming = reader.sample_maps(middle);
#pragma unroll 1
  for (int pass = share.first_pass; pass < share.end_pass; pass += count) {
    Block blocks[count];
#pragma unroll
    for (int b = 0; b < count; ++b) {
      const MapSample maps = coming;
      const Span span = column.span_at(t, middle);
      t += 4 * 2.0F / tile_height;
      middle = column.middle_at(t);
      if (pass + b + 1 < share.end_pass) coming = reader.sample_maps(middle);
      blocks[b] = reader.read(span, maps);
    }
#pragma unroll
    for (int b = 0; b < count; ++b) {
      const int y = Place::in_row(pass + b).y;
      const unsigned seen = seen_pixels(job.tiles, patch, x, y);
      if (patch.coverage != Patch::none) {
#pragma unroll
        for (int i = 0; i < 5; ++i) {
          if ((i < 4 ? seen >> i & 1 : seen) == 0) blocks[b][i] = job.destination.black;
        }
      }
      store_block<gives_rgb(path), false>(job.destination, share.left + x, share.top + y, blocks[b],
                                          seen);
    }
  }
}

/// The same for several cameras in a wide feather. Of the four blocks that two threads have in a
/// column, the outer two are weighed, and the others' weights lie between.
template <Kind kind>
__device__ __forceinline__ void draw_feathered(const WarpArguments& job, int first,
                                               const Share& share) {
  __builtin_assume(job.blending.mixing == Mixing::feather);
  const bool is_lower = (threadIdx.x & 2) != 0;
#pragma unroll 1
  for (int pass = 0; pass < Share::passes; pass += 2) {
    const auto [x, y] = Place::in_row(pass);
    const int rows[] = {is_lower ? y + 4 : y, is_lower ? y : y + 4};
    Block sums[2] = {};
    float totals[2] = {};
    for (int index = first; index != Patch::none;) {
      const Patch patch = load_patch(job.tiles.patches + index);
      index = patch.next;
      const BlockReader<Path::direct, kind, false> reader(job, patch);
      const BlockColumn column(patch.surface, x);
      if (pass == 0) {
        if (index != Patch::none) prefetch_patch(job.tiles.patches + index);
        reader.ask_for(column.at(threadIdx.x % 8 * 2));
      }
      const Span spans[] = {column.at(rows[0]), column.at(rows[1])};
      const float outer = weight_at(job, patch, spans[0].middle);
      Block blocks[2];
#pragma unroll
      for (int b = 0; b < 2; ++b) blocks[b] = reader.read(spans[b], {});
      const float weights[] = {outer,
                               outer + (__shfl_xor_sync(~0U, outer, 2) - outer) * (2.0F / 3)};
#pragma unroll
      for (int b = 0; b < 2; ++b) {
        totals[b] += weights[b];
#pragma unroll
        for (int i = 0; i < 5; ++i) sums[b][i] = sums[b][i] + blocks[b][i] * weights[b];
      }
    }
#pragma unroll
    for (int b = 0; b < 2; ++b) {
#pragma unroll
      for (Float3& sum : sums[b]) sum = sum * quotient(1, totals[b]);
      store_block<false, false>(job.destination, share.left + x, share.top + rows[b], sums[b], 0xF);
    }
  }
}

/// Any tile. A pass leaves out the cameras that have next to no weight in it, and only comes back
/// for them if the others have little too.
template <Path path, Kind kind, bool bicubic>
__device__ __forceinline__ void draw_mixed(const WarpArguments& job, int first, const Share& share,
                                           bool ragged) {
  constexpr float next_to_none = 1.0F / 2048;
  constexpr float little = 0.25F;
  bool thorough = false;
#pragma unroll 1
  for (int pass = share.first_pass; pass < share.end_pass;) {
    const auto [x, y] = is_plain(path) ? Place::in_row(pass) : Place::in_column(pass);
    Block sums{};
    Weights totals{};
    bool left_out = false;
    for (int index = first; index != Patch::none;) {
      const Patch patch = load_patch(job.tiles.patches + index);
      if (patch.camera == Patch::none) break;
      index = patch.next;
      const bool flat = patch.positions == Patch::none;
      Span span;
      Positions at;
      if (flat) {
        span = BlockColumn(patch.surface, x).at(y);
        at = span.pixels();
      } else {
        at = look_up(job.tiles.positions[patch.positions], x, y);
        span = span_of(at);
      }
      const BlockReader<path, kind, bicubic> reader(job, patch);
      const MapSample maps = reader.sample_maps(span.middle);
      const Weights weights = weigh(job, patch, x, y, at);
      if (!is_plain(path) && __all_sync(~0U, !thorough && weights[4] < next_to_none)) {
        left_out = left_out || weights[4] > 0;
        continue;
      }
      const Block block = reader.read(span, maps, &at, !flat);
#pragma unroll
      for (int i = 0; i < 5; ++i) {
        const auto [keep, add] = job.blending.step(weights[i], totals[i]);
        sums[i] = sums[i] * keep + block[i] * add;
      }
    }
    const float least = lesser(lesser(totals[0], totals[1]), lesser(totals[2], totals[3]));
    thorough = !is_plain(path) && __any_sync(~0U, left_out && least < little);
    if (thorough) continue;
    unsigned seen = 0;
#pragma unroll
    for (int i = 0; i < 5; ++i) {
      sums[i] = totals[i] > 0 ? sums[i] * quotient(1, totals[i]) : job.destination.black;
      seen |= (totals[i] > 0 ? 1U : 0U) << i;
    }
    const Destination& to = job.destination;
    ragged ? store_block<gives_rgb(path), true>(to, share.left + x, share.top + y, sums, seen)
           : store_block<gives_rgb(path), false>(to, share.left + x, share.top + y, sums, seen);
    ++pass;
  }
}

}  // namespace seamline::kernels

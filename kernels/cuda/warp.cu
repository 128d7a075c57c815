// A warp of threads draws one tile. A thread holds 2x2 blocks of pixels, one above the other, and
// adds up the tile's patches for them in registers. The warp spans the tile's width, so its stores
// fill whole sectors. The four threads that the texture unit serves together hold a square, which
// costs the same however a camera is turned. Bound by the texture unit and by issuing instructions.
#include "kernels/warp/warp.h"

#include "kernels/cuda/block_read.cuh"
#include "kernels/cuda/check.cuh"
#include "kernels/cuda/textures.cuh"

namespace seamline::kernels {
namespace {

/// They lie one above the other. Seams mostly stand upright, so such tiles take equally long.
constexpr int tiles_per_group = 4;

struct Arguments {
  Tiles tiles;
  const CameraColour* colours;
  const PhotometricCorrection* corrections;
  Blending blending;
  std::array<Float3, 3> bands_to_output;  ///< Times `band_span`.
  Destination destination;
  bool aligned;
  TexturedSource sources[max_sources];
};
static_assert(sizeof(Arguments) <= 4096, "the most that every GPU takes as a kernel's arguments");

__device__ __forceinline__ Patch load_patch(const Patch* patch) {
  Patch loaded = load_whole(patch);
  // The same in every thread, which the compiler must know to use the textures without a loop.
  int& camera_and_flags = *reinterpret_cast<int*>(&loaded);
  camera_and_flags = __shfl_sync(~0U, camera_and_flags, 0);
  return loaded;
}

/// A thread's `count` blocks start at (x, y) of the tile, four rows apart.
template <int count>
__device__ __forceinline__ void locate(const Tiles& tiles, const Patch& patch, int x, int y,
                                       Positions (&at)[count]) {
  if (patch.positions == Patch::none) {
    const Curve columns[2] = {patch.surface.column(tile_s(x)), patch.surface.column(tile_s(x + 1))};
    const float t = tile_t(y);
#pragma unroll
    for (int i = 0; i < 4 * count; ++i) {
      at[i / 4][i % 4] = columns[i % 2].at(t + (i / 4 * 4 + i % 4 / 2) * (2.0F / tile_height));
    }
    return;
  }
  const Float2* table = &tiles.positions[patch.positions][y * tile_width + x];
#pragma unroll
  for (int i = 0; i < 4 * count; ++i) {
    at[i / 4][i % 4] = table[(i / 4 * 4 + i % 4 / 2) * tile_width + i % 2];
  }
}

/// The camera's blocks, as the output counts colour. It moves the positions by the camera's shift.
template <Path path, bool bicubic, int count>
__device__ __forceinline__ void read(const Arguments& job, const Patch& patch,
                                     Positions (&at)[count], Block (&blocks)[count]) {
  const TexturedSource& source = job.sources[patch.camera];
  const bool banded = path != Path::direct && patch.corrected && source.bands != 0;
  float4 bands[count];
  if (banded) {
#pragma unroll
    for (int b = 0; b < count; ++b) {
      bands[b] = fetch<float4>(source.bands,
                               source.band_placement(at[b][0] + move_by(at[b], {0.5F, 0.5F})));
    }
  }
  if (path != Path::direct && patch.corrected && source.shift != 0) {
#pragma unroll
    for (int i = 0; i < 4 * count; ++i) {
      Float2& position = at[i / 4][i % 4];
      const auto shift = fetch<float2>(source.shift, source.seam_placement(position));
      position = position + Float2{shift.x - field_zero, shift.y - field_zero} * shift_span;
    }
  }
  Float2 sites[count];
#pragma unroll
  for (int b = 0; b < count; ++b) sites[b] = at[b][0] + move_by(at[b], job.destination.chroma_site);
  const PhotometricCorrection* light =
      job.corrections != nullptr ? job.corrections + patch.camera : nullptr;
  read_blocks<path, bicubic, count>(source, job.colours[patch.camera], light, at, sites, blocks);
#pragma unroll
  for (int b = 0; b < count && banded; ++b) {
    const Float3 rgb{bands[b].x - field_zero, bands[b].y - field_zero, bands[b].z - field_zero};
    const auto& [first, second, third] = job.bands_to_output;
    const Float3 change{dot(first, rgb), dot(second, rgb), dot(third, rgb)};
#pragma unroll
    for (Float3& value : blocks[b]) value = value + change;
  }
}

/// One weight for a whole block, or one for each pixel and one for the chroma site.
template <bool smooth_weights>
using Weights = std::array<float, smooth_weights ? 1 : 5>;

template <bool smooth_weights>
__device__ __forceinline__ Weights<smooth_weights> weigh(const Arguments& job, const Patch& patch,
                                                         int x, int y, const Positions& at) {
  const TexturedSource& source = job.sources[patch.camera];
  const auto weight_at = [&](const Float2& position) {
    return job.blending.weight_of(fetch<float>(source.seam, source.seam_placement(position)));
  };
  if constexpr (smooth_weights) {
    return {weight_at((at[0] + at[3]) * 0.5F)};
  } else {
    std::array<float, 5> weights{1, 1, 1, 1};
    if (job.blending.mixing != Mixing::equal) {
#pragma unroll
      for (int i = 0; i < 4; ++i) weights[i] = weight_at(at[i]);
    }
    if (patch.coverage != Patch::none) {
      const std::uint32_t* rows = &job.tiles.coverages[patch.coverage][y];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if ((rows[i / 2] >> (x + i % 2) & 1) == 0) weights[i] = 0;
      }
    }
    weights[4] = weights[0] + weights[1] + weights[2] + weights[3];
    return weights;
  }
}

/// A thread's place: in the frame, of its tile, and in the tile, of its first block.
struct Place {
  int left, top, x, y;
};

/// Most tiles: one camera sees all of it, and it lies inside an aligned frame.
template <Path path, bool bicubic>
__device__ __forceinline__ void draw_whole(const Arguments& job, const Patch& patch, Place place) {
  constexpr int count = bicubic || path == Path::to_yuv ? 1 : 2;
#pragma unroll 1
  for (int y = place.y; y < tile_height; y += 4 * count) {
    Positions at[count];
    Block blocks[count];
    locate(job.tiles, patch, place.x, y, at);
    read<path, bicubic>(job, patch, at, blocks);
#pragma unroll
    for (int b = 0; b < count; ++b) {
      store_block<path == Path::to_rgb, false>(job.destination, place.left + place.x,
                                               place.top + y + 4 * b, blocks[b], 0xF);
    }
  }
}

template <Path path, bool bicubic, bool smooth_weights>
__device__ __forceinline__ void draw_mixed(const Arguments& job, int first, Place place,
                                           bool ragged) {
  constexpr int count = smooth_weights ? 2 : 1;
  constexpr int weight_count = std::tuple_size_v<Weights<smooth_weights>>;
#pragma unroll 1
  for (int y = place.y; y < tile_height; y += 4 * count) {
    Block sums[count] = {};
    Weights<smooth_weights> totals[count] = {};
    for (int index = first; index != Patch::none;) {
      const Patch patch = load_patch(job.tiles.patches + index);
      if (!smooth_weights && patch.camera == Patch::none) break;
      index = patch.next;
      Positions at[count];
      Weights<smooth_weights> weights[count];
      Block blocks[count];
      locate(job.tiles, patch, place.x, y, at);
#pragma unroll
      for (int b = 0; b < count; ++b)
        weights[b] = weigh<smooth_weights>(job, patch, place.x, y + 4 * b, at[b]);
      read<path, bicubic>(job, patch, at, blocks);
#pragma unroll
      for (int b = 0; b < count; ++b) {
        if (smooth_weights) totals[b][0] += weights[b][0];
#pragma unroll
        for (int i = 0; i < 5; ++i) {
          const auto [keep, add] = smooth_weights ? Blending::Step{1, weights[b][0]}
                                                  : job.blending.step(weights[b][i % weight_count],
                                                                      totals[b][i % weight_count]);
          sums[b][i] = sums[b][i] * keep + blocks[b][i] * add;
        }
      }
    }
#pragma unroll
    for (int b = 0; b < count; ++b) {
      unsigned seen = 0;
#pragma unroll
      for (int i = 0; i < 5; ++i) {
        const float total = totals[b][i % weight_count];
        const bool any = smooth_weights || total > 0;
        sums[b][i] = any ? sums[b][i] * quotient(1, total) : job.destination.black;
        seen |= (any ? 1U : 0U) << i;
      }
      const int column = place.left + place.x;
      const int row = place.top + y + 4 * b;
      constexpr bool rgb = path == Path::to_rgb;
      ragged ? store_block<rgb, true>(job.destination, column, row, sums[b], seen)
             : store_block<rgb, false>(job.destination, column, row, sums[b], seen);
    }
  }
}

template <Path path, bool bicubic>
__global__ void __launch_bounds__(32 * tiles_per_group, path == Path::direct ? 8
                                                        : bicubic            ? 5
                                                                             : 6)
    warp_tiles(const __grid_constant__ Arguments job) {
  // From the top and the bottom inwards: tiles at the poles take longest, and must not come last.
  const int group = blockIdx.y % 2 == 0 ? blockIdx.y / 2 : gridDim.y - 1 - blockIdx.y / 2;
  const int row = group * tiles_per_group + threadIdx.y;
  const int column = blockIdx.x;
  if (row >= job.tiles.rows) return;
  const int lane = threadIdx.x;
  const Place place{column * tile_width, row * tile_height, (lane / 4 * 2 + lane % 2) * 2,
                    lane % 4 / 2 * 2};
  const PlaneView& frame = job.destination.planes[0];
  const bool ragged = !job.aligned || place.left + tile_width > frame.width ||
                      place.top + tile_height > frame.height;
  const int first = row * job.tiles.columns + column;
  const Patch patch = load_patch(job.tiles.patches + first);
  if (!ragged && patch.camera != Patch::none && patch.next == Patch::none &&
      patch.coverage == Patch::none) {
    draw_whole<path, bicubic>(job, patch, place);
  } else if (path == Path::direct && !ragged && patch.smooth_weights) {
    draw_mixed<path, bicubic, true>(job, first, place, false);
  } else {
    draw_mixed<path, bicubic, false>(job, first, place, ragged);
  }
}

using Kernel = void (*)(Arguments);

/// The direct path has no code for gains, maps or bicubic reads.
Kernel kernel_for(bool rgb, bool direct, bool bicubic) {
  if (rgb) return bicubic ? warp_tiles<Path::to_rgb, true> : warp_tiles<Path::to_rgb, false>;
  if (bicubic) return warp_tiles<Path::to_yuv, true>;
  return direct ? warp_tiles<Path::direct, false> : warp_tiles<Path::to_yuv, false>;
}

class CudaWarper final : public Warper {
 public:
  CudaWarper() {
    // Kernels load at their first use, which should not be the first frame.
    for (int i = 0; i < 8; ++i) {
      cudaFuncAttributes attributes{};
      check(cudaFuncGetAttributes(&attributes, kernel_for(i & 1, i & 2, i & 4)),
            "load its kernels for this GPU");
    }
  }

  void run(const WarpJob& job, cudaStream_t stream) override {
    textures_.begin(stream);
    Arguments arguments{job.tiles,
                        job.colours,
                        job.corrections,
                        job.blending,
                        job.bands_to_output,
                        job.destination,
                        is_aligned(job.destination),
                        {}};
    for (Float3& row : arguments.bands_to_output) row = row * band_span;
    bool direct = job.direct;
    for (std::size_t i = 0; i < job.sources.size(); ++i) {
      if (job.sources[i].planes[0].view.data == nullptr) continue;
      const TexturedSource& source = arguments.sources[i] = textured(job.sources[i], stream);
      direct = direct && source.shift == 0 && source.bands == 0;
    }
    const Kernel kernel = kernel_for(is_rgb(job.destination.layout), direct, job.bicubic);
    const dim3 grid(job.tiles.columns, divide_up(job.tiles.rows, tiles_per_group));
    kernel<<<grid, dim3(32, tiles_per_group), 0, stream>>>(arguments);
    check_launch("warp the cameras");
  }

 private:
  TexturedSource textured(const WarpSource& source, cudaStream_t stream) {
    const auto over = [&](const ConstPlaneView& plane, Texel texel) -> cudaTextureObject_t {
      return plane.data != nullptr ? textures_.over(plane, texel, stream) : 0;
    };
    const PlaneElements elements = elements_of(source.layout);
    TexturedSource result{
        .first = over(source.planes[0].view, {elements.first_channels, elements.channel_bytes}),
        .seam = over(source.maps.seam.view, {1, 2}),
        .shift = over(source.maps.shift, {2, 2}),
        .bands = over(source.maps.bands.view, {4, 2}),
        .first_placement = source.planes[0].placement,
        .chroma_placement = source.planes[1].placement,
        .seam_placement = source.maps.seam.placement,
        .band_placement = source.maps.bands.placement,
        .layout = source.layout};
    for (int i = 0; i < elements.chroma_planes; ++i) {
      result.chroma[i] =
          over(source.planes[1 + i].view, {elements.chroma_channels, elements.channel_bytes});
    }
    return result;
  }

  Textures textures_;
};

}  // namespace

std::unique_ptr<Warper> make_warper(Cuda) { return std::make_unique<CudaWarper>(); }

}  // namespace seamline::kernels

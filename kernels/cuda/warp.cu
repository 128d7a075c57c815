// Picks the kernel that suits a job, and gives it the cameras as textures. tile_draw.cuh draws.
#include "kernels/warp/warp.h"

#include <utility>

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/textures.cuh"
#include "kernels/cuda/tile_draw.cuh"

namespace seamline::kernels {
namespace {

/// Their tiles lie one above the other. Seams mostly stand upright, so such tiles take equally
/// long.
constexpr int warps_per_group = 4;

/// As many as leave enough registers for all of a block's reads to be on their way.
constexpr int groups_per_processor(Path path, Kind kind, bool bicubic) {
#if __CUDA_ARCH__ > 750  // Turing has room for 8 at most.
  if (path == Path::direct && kind != Kind::any) return 9;
#endif
  if (is_plain(path)) return 8;
  return bicubic && kind != Kind::rgb ? 5 : 6;
}

template <Path path, Kind kind, bool bicubic>
__global__ void __launch_bounds__(32 * warps_per_group, groups_per_processor(path, kind, bicubic))
    warp_tiles(const __grid_constant__ WarpArguments job) {
  wait_for_last_kernel();
  // From the top and the bottom inwards: tiles at the poles take longest, and must not come last.
  const int group = blockIdx.y % 2 == 0 ? blockIdx.y / 2 : gridDim.y - 1 - blockIdx.y / 2;
  const int passes = bicubic ? job.passes : Share::passes;
  const unsigned pass = (group * warps_per_group + threadIdx.y) * passes;
  const int row = pass / Share::passes;
  const int column = blockIdx.x;
  if (row >= job.tiles.rows) return;
  const int first_pass = pass % Share::passes;
  const Share share{column * tile_width, row * tile_height, first_pass, first_pass + passes};
  const PlaneView& frame = job.destination.planes[0];
  const bool ragged = !job.aligned || share.left + tile_width > frame.width ||
                      share.top + tile_height > frame.height;
  const int first = row * job.tiles.columns + column;
  constexpr int rows_ahead = 4 * warps_per_group;  // That tile starts about when this one ends.
  const int later = row + (blockIdx.y % 2 == 0 ? rows_ahead : -rows_ahead);
  if (later >= 0 && later < job.tiles.rows)
    prefetch_patch(job.tiles.patches + later * job.tiles.columns + column);
  const Patch patch = load_patch(job.tiles.patches + first);
  if (!ragged && patch.camera != Patch::none && patch.next == Patch::none &&
      patch.positions == Patch::none) {
    draw_whole<path, kind, bicubic>(job, patch, share);
  } else if (path == Path::direct && !ragged && patch.smooth_weights) {
    draw_feathered<kind>(job, first, share);
  } else {
    draw_mixed<path, kind, bicubic>(job, first, share, ragged);
  }
}

using Kernel = void (*)(WarpArguments);

/// `plain` as Path has it, and for YUV output `direct`.
template <Kind kind>
Kernel kernel_of(bool rgb, bool plain, bool bicubic) {
  if (bicubic)
    return rgb ? warp_tiles<Path::to_rgb, kind, true> : warp_tiles<Path::to_yuv, kind, true>;
  if (rgb)
    return plain ? warp_tiles<Path::plain_to_rgb, kind, false>
                 : warp_tiles<Path::to_rgb, kind, false>;
  if constexpr (kind != Kind::rgb) {
    if (plain) return warp_tiles<Path::direct, kind, false>;
  }
  return warp_tiles<Path::to_yuv, kind, false>;
}

/// A tile with many cameras takes a warp so long that a small picture would wait for it.
int passes_for_each_warp(const WarpJob& job) {
  const int tiles = job.tiles.columns * job.tiles.rows;
  constexpr int full_hd = 6000;  // In tiles, with room to spare.
  constexpr int ultra_hd = 20000;
  return !job.bicubic || tiles > ultra_hd ? Share::passes : tiles > full_hd ? 2 : 1;
}

/// By Kind.
constexpr std::array kernels_of{kernel_of<Kind::semi_planar>, kernel_of<Kind::rgb>,
                                kernel_of<Kind::any>};

Kind kind_of(Layout layout) {
  if (is_rgb(layout)) return Kind::rgb;
  return layout == Layout::semi_planar || layout == Layout::semi_planar16 ? Kind::semi_planar
                                                                          : Kind::any;
}

bool only_reorders(const CameraColour& colour) {
  const Float3 probe{2, 3, 7};
  const Float3 rgb = colour.to_rgb(probe);
  const Float3 back = colour.from_rgb(rgb) - probe;
  return rgb.y == probe.y && rgb.x * rgb.z == probe.x * probe.z && dot(back, back) == 0;
}

TexturedSource::Rows rows_of(const ConstPlaneView& first, const ConstPlaneView& chroma) {
  const auto offset =
      reinterpret_cast<std::intptr_t>(chroma.data) - reinterpret_cast<std::intptr_t>(first.data);
  const bool alike = chroma.stride == first.stride && std::in_range<int>(offset);
  return {first.data, static_cast<int>(first.stride), alike ? static_cast<int>(offset) : 0};
}

class CudaWarper final : public Warper {
 public:
  CudaWarper() {
    // Kernels load at their first use, which should not be the first frame.
    for (int i = 0; i < 8 * std::ssize(kernels_of); ++i) {
      cudaFuncAttributes attributes{};
      check(cudaFuncGetAttributes(&attributes, kernels_of[i / 8](i & 1, i & 2, i & 4)),
            "load its kernels for this GPU");
    }
  }

  void run(const WarpJob& job, cudaStream_t stream) override {
    textures_.begin(stream);
    WarpArguments arguments{.tiles = job.tiles,
                            .colours = job.colours,
                            .corrections = job.corrections,
                            .colour = job.common_colour.value_or(CameraColour{}),
                            .blending = job.blending,
                            .bands_to_output = job.bands_to_output,
                            .destination = job.destination,
                            .passes = passes_for_each_warp(job),
                            .aligned = is_aligned(job.destination),
                            .coarse_shifts = job.coarse_shifts};
    arguments.reorders = only_reorders(arguments.colour);
    for (Float3& row : arguments.bands_to_output) row = row * band_span;
    const bool rgb = is_rgb(job.destination.layout);
    bool plain = rgb ? job.corrections == nullptr : job.direct;
    Kind kind = Kind::any;
    for (std::size_t i = 0; i < job.sources.size(); ++i) {
      const WarpSource& source = job.sources[i];
      if (source.planes[0].view.data == nullptr) continue;
      if (job.common_colour) kind = kind_of(source.layout);
      const PlaneElements elements = elements_of(source.layout);
      arguments.element_bytes = elements.first_channels * elements.channel_bytes;
      arguments.sources[i] = textured(source, kind, stream);
      plain = plain && source.maps.shift.data == nullptr && source.maps.bands.view.data == nullptr;
    }
    const Kernel kernel = kernels_of[static_cast<int>(kind)](rgb, plain, job.bicubic);
    const dim3 grid(job.tiles.columns,
                    divide_up(job.tiles.rows * Share::passes / arguments.passes, warps_per_group));
    launch_chained("warp the cameras", kernel, grid, dim3(32, warps_per_group), stream, arguments);
  }

 private:
  TexturedSource textured(const WarpSource& source, Kind kind, cudaStream_t stream) {
    const auto over = [&](const ConstPlaneView& plane, Texel texel) -> cudaTextureObject_t {
      return plane.data != nullptr ? textures_.over(plane, texel, stream) : 0;
    };
    const PlaneElements elements = elements_of(source.layout);
    const auto chroma = [&](int plane) {
      return plane <= elements.chroma_planes
                 ? over(source.planes[plane].view,
                        {elements.chroma_channels, elements.channel_bytes})
                 : 0;
    };
    TexturedSource result{
        .first = over(source.planes[0].view, {elements.first_channels, elements.channel_bytes}),
        .chroma = chroma(1),
        .seam = over(source.maps.seam.view, {1, 2}),
        .shift = over(source.maps.shift, {2, 2}),
        .bands = over(source.maps.bands.view, {4, 2}),
        .first_placement = source.planes[0].placement,
        .chroma_placement = source.planes[1].placement,
        .seam_placement = source.maps.seam.placement,
        .band_placement = source.maps.bands.placement,
        .format = {chroma(2), source.layout}};
    if (kind != Kind::any) result.rows = rows_of(source.planes[0].view, source.planes[1].view);
    return result;
  }

  Textures textures_;
};

}  // namespace

std::unique_ptr<Warper> make_warper(Cuda) { return std::make_unique<CudaWarper>(); }

}  // namespace seamline::kernels

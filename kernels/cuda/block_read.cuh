// Reading 2x2 blocks of the panorama from a camera's textures.
//
// What the cameras have in common is among the kernel's arguments, where it takes neither loads nor
// registers.
#pragma once

#include "kernels/cuda/block_place.cuh"
#include "kernels/cuda/block_store.cuh"

namespace seamline::kernels {

/// The first two have no code for gains, maps or bicubic reads. `direct` is from YUV to YUV with
/// each component on its own.
enum class Path { direct, plain_to_rgb, to_yuv, to_rgb };

constexpr bool is_plain(Path path) { return path <= Path::plain_to_rgb; }
constexpr bool gives_rgb(Path path) { return path == Path::plain_to_rgb || path == Path::to_rgb; }

/// What all the cameras' frames are, with the same colours.
enum class Kind { semi_planar, rgb, any };

struct TexturedSource {
  /// For Kind::any.
  struct Format {
    cudaTextureObject_t second_chroma;
    Layout layout;
  };
  /// For the other kinds.
  struct Rows {
    const std::uint8_t* first;
    int stride;
    int chroma_offset;  ///< From `first`; 0 if there is no such plane nearby with that stride.
  };

  cudaTextureObject_t first;  ///< Luma, or RGB.
  cudaTextureObject_t chroma;
  cudaTextureObject_t seam;
  cudaTextureObject_t shift;
  cudaTextureObject_t bands;
  Placement first_placement;
  Placement chroma_placement;
  Placement seam_placement;
  Placement band_placement;
  union {
    Format format;
    Rows rows;
  };
};

struct WarpArguments {
  Tiles tiles;
  const CameraColour* colours;  ///< For Kind::any.
  const PhotometricCorrection* corrections;
  CameraColour colour;  ///< For the other kinds.
  Blending blending;
  std::array<Float3, 3> bands_to_output;  ///< Times `band_span`.
  Destination destination;
  int element_bytes;  ///< Of luma or RGB, as `colour` is.
  int passes;         ///< Of a tile, for each warp.
  bool aligned;
  bool coarse_shifts;
  bool reorders;  ///< `colour` only changes the order of the channels, and then changes it back.
  TexturedSource sources[max_sources];
};
static_assert(sizeof(WarpArguments) <= 4096, "the most that every GPU takes as arguments");

/// In words of 16 bytes, where the compiler would load member by member.
template <class Value>
__device__ __forceinline__ Value load_whole(const Value* value) {
  static_assert(alignof(Value) == sizeof(int4));
  Value loaded;
#pragma unroll
  for (unsigned i = 0; i < sizeof(Value) / sizeof(int4); ++i) {
    reinterpret_cast<int4*>(&loaded)[i] = __ldg(reinterpret_cast<const int4*>(value) + i);
  }
  return loaded;
}

__device__ __forceinline__ void prefetch(const std::uint8_t* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class Value>
__device__ __forceinline__ Value fetch(cudaTextureObject_t texture, const Float2& at) {
  return tex2D<Value>(texture, at.x, at.y);
}

/// What a camera's maps hold at a block's middle.
struct MapSample {
  float2 shift;
  float4 band;
};

/// Gives a patch's blocks as the output counts colour.
template <Path path, Kind kind, bool bicubic>
class BlockReader {
 public:
  __device__ BlockReader(const WarpArguments& job, const Patch& patch)
      : job_(job),
        camera_(patch.camera),
        source_(job.sources[patch.source]),
        banded_(!is_plain(path) && patch.corrected && source_.bands != 0),
        shifted_(!is_plain(path) && patch.corrected && source_.shift != 0) {
    if (!is_lit()) return;
    light_ = load_whole(job.corrections + camera_);
    if (reorders()) light_.encoded_gain = job.colour.from_rgb(light_.encoded_gain);
  }

  [[nodiscard]] __device__ MapSample sample_maps(const Float2& middle) const {
    MapSample maps{};
    if (shifted_ && job_.coarse_shifts)
      maps.shift = fetch<float2>(source_.shift, source_.seam_placement(middle));
    if (banded_) maps.band = fetch<float4>(source_.bands, source_.band_placement(middle));
    return maps;
  }

  /// All of a warp's threads must call it, each square of four with a square of blocks. `pixels`
  /// are the span's own, unless they are `from_table`.
  [[nodiscard]] __device__ Block read(Span span, const MapSample& maps,
                                      const Positions* pixels = nullptr,
                                      bool from_table = false) const {
    Positions at;
    if (shifted_ && job_.coarse_shifts && !from_table) {
      shift_by_square(span, maps.shift);
      at = span.pixels();
    } else {
      at = pixels != nullptr ? *pixels : span.pixels();
      if (shifted_) span = span_of(at = shifted(at));
    }
    return finish(sample(at, span), span, maps.band);
  }

  /// Asks for corners of a block. The texture unit works in order, so that all of its reads would
  /// wait while one is fetched from memory. For bytes, a second corner costs more than it saves.
  __device__ void ask_for(const Span& span) const {
    if (kind == Kind::any) return;
    const auto& [first, stride, chroma_offset] = source_.rows;
    const Float2 last = source_.first_placement.scale - Float2{1, 1};
    const auto ask = [&](const std::uint8_t* plane, const Float2& at, float height) {
      prefetch(plane + wide_product(saturated(at.y) * height, stride) +
               wide_product(saturated(at.x) * last.x, job_.element_bytes));
    };
    const Float2 corner = (span.across + span.down) * ((threadIdx.x & 2) != 0 ? 1 : -1);
    ask(first, span.middle + corner, last.y);
    kind == Kind::semi_planar ? ask(first + chroma_offset, span.middle, last.y / 2)
                              : ask(first, span.middle - corner, last.y);
  }

 private:
  [[nodiscard]] __device__ bool is_lit() const {
    return !is_plain(path) && job_.corrections != nullptr;
  }
  [[nodiscard]] __device__ bool reorders() const {
    return kind == Kind::rgb && path == Path::to_rgb && job_.reorders;
  }

  static __device__ Float2 move_of(const float2& shift) {
    constexpr float zero = field_zero * shift_span;
    return {shift.x * shift_span - zero, shift.y * shift_span - zero};
  }

  [[nodiscard]] __device__ Positions shifted(Positions at) const {
#pragma unroll
    for (Float2& position : at)
      position = position + move_of(fetch<float2>(source_.shift, source_.seam_placement(position)));
    return at;
  }

  /// The shift's slopes are from the blocks beside and below or above, which are two pixels away.
  static __device__ void shift_by_square(Span& span, const float2& shift) {
    const auto slope = [&](unsigned lane_bit) {
      return Float2{__shfl_xor_sync(~0U, shift.x, lane_bit) - shift.x,
                    __shfl_xor_sync(~0U, shift.y, lane_bit) - shift.y} *
             ((threadIdx.x & lane_bit) != 0 ? -shift_span / 4 : shift_span / 4);
    };
    span = {span.middle + move_of(shift), span.across + slope(1), span.down + slope(2)};
  }

  /// Luma as x, or RGB.
  template <bool rgb>
  [[nodiscard]] __device__ Float3 texel(cudaTextureObject_t texture, const Float2& at) const {
    const auto [x, y, z, w] = fetch<float4>(texture, at);
    if (rgb) return {x, y, z};
    return {kind == Kind::any && source_.format.layout == Layout::uyvy ? y : x, 0, 0};
  }

  template <bool rgb>
  [[nodiscard]] __device__ Block pixels_at(const Positions& at) const {
    Block block;
    const auto each_tap = [&](auto visit) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Float2 place = source_.first_placement(at[i]);
        int tap = 0;
        const auto add = [&](const Float2& from, float weight) { visit(i, tap++, from, weight); };
        bicubic ? for_each_cubic_tap(place, add) : add(place, 1);
      }
    };
    Float3 taps[4][5];
    each_tap([&](int i, int tap, const Float2& from, float) {
      taps[i][tap] = texel<rgb>(source_.first, from);
    });
    // Otherwise the compiler waits for each pixel's reads before it starts the next one's.
    if (bicubic && !rgb) __syncwarp();
    each_tap([&](int i, int tap, const Float2&, float weight) {
      block[i] = tap == 0 ? taps[i][tap] * weight : block[i] + taps[i][tap] * weight;
    });
    block[4] = {};
    return block;
  }

  [[nodiscard]] __device__ Float2 chroma(const Float2& position) const {
    const Float2 at = source_.chroma_placement(position);
    if (kind == Kind::any &&
        (source_.format.layout == Layout::yuy2 || source_.format.layout == Layout::uyvy)) {
      const auto [x, y, z, w] = fetch<float4>(source_.chroma, at);
      return source_.format.layout == Layout::yuy2 ? Float2{y, w} : Float2{x, z};
    }
    const auto [u, v] = fetch<float2>(source_.chroma, at);
    return {u, kind == Kind::any && source_.format.layout == Layout::planar
                   ? fetch<float>(source_.format.second_chroma, at)
                   : v};
  }

  template <bool rgb>
  [[nodiscard]] __device__ Block sample_as(const Positions& at, const Span& span) const {
    Block block = pixels_at<rgb>(at);
    const Float2 site = span.at(job_.destination.chroma_site);
    if (rgb) {
      if (gives_rgb(path)) return block;
      // Half a pixel to either side: chroma is filtered before it is subsampled.
      block[4] = (texel<rgb>(source_.first, source_.first_placement(site - span.across)) +
                  texel<rgb>(source_.first, source_.first_placement(site + span.across))) *
                 0.5F;
      return block;
    }
    const Float2 shared = gives_rgb(path) ? Float2{} : chroma(site);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Float2 uv = gives_rgb(path) ? chroma(at[i]) : shared;
      block[i] = {block[i].x, uv.x, uv.y};
    }
    block[4] = {(block[0].x + block[1].x + block[2].x + block[3].x) / 4, shared.x, shared.y};
    return block;
  }

  [[nodiscard]] __device__ Block sample(const Positions& at, const Span& span) const {
    const bool rgb = kind == Kind::any ? path != Path::direct && is_rgb(source_.format.layout)
                                       : kind == Kind::rgb;
    return rgb ? sample_as<true>(at, span) : sample_as<false>(at, span);
  }

  [[nodiscard]] __device__ Affine matrix(Affine CameraColour::* which) const {
    return kind == Kind::any ? load_whole(&(job_.colours[camera_].*which)) : job_.colour.*which;
  }

  /// The light is taken to be the same all over a block, and so are the bands.
  [[nodiscard]] __device__ Block finish(Block block, const Span& span, const float4& band) const {
    const auto with_band = [&](Float3 offset) {
      if (!banded_) return offset;
      const Float3 rgb{band.x - field_zero, band.y - field_zero, band.z - field_zero};
      return Affine{job_.bands_to_output, offset}(rgb);
    };
    const auto change_all = [&](auto change) {
#pragma unroll
      for (Float3& value : block) value = change(value);
    };
    if (!is_lit()) {
      Affine to_output = matrix(&CameraColour::to_output);
      to_output.offset = with_band(to_output.offset);
      const auto& [rows, offset] = to_output;
      change_all([&](const Float3& v) {
        return path != Path::direct
                   ? to_output(v)
                   : Float3{v.x * rows[0].x, v.y * rows[1].y, v.z * rows[2].z} + offset;
      });
      return block;
    }
    const Float3 encoded_gains = light_.encoded_gains_at(span.middle);
    if (reorders()) {
      const Float3 offset = with_band({});
      change_all([&](const Float3& v) { return light_(v, encoded_gains) + offset; });
      return block;
    }
    const Affine to_rgb = matrix(&CameraColour::to_rgb);
    Affine from_rgb = matrix(&CameraColour::from_rgb);
    from_rgb.offset = with_band(from_rgb.offset);
    change_all([&](const Float3& v) { return from_rgb(light_(to_rgb(v), encoded_gains)); });
    return block;
  }

  const WarpArguments& job_;
  int camera_;
  const TexturedSource& source_;
  bool banded_;
  bool shifted_;
  PhotometricCorrection light_;
};

}  // namespace seamline::kernels

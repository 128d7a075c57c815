// Reading 2x2 blocks of the panorama from a camera's textures.
#pragma once

#include "kernels/cuda/block_store.cuh"

namespace seamline::kernels {

/// `direct` is from YUV to YUV with each component on its own.
enum class Path { direct, to_yuv, to_rgb };

struct TexturedSource {
  cudaTextureObject_t first;  ///< Luma, or RGB.
  cudaTextureObject_t chroma[2];
  cudaTextureObject_t seam;
  cudaTextureObject_t shift;
  cudaTextureObject_t bands;
  Placement first_placement;
  Placement chroma_placement;
  Placement seam_placement;
  Placement band_placement;
  Layout layout;
};

using Positions = std::array<Float2, 4>;

__device__ __forceinline__ Float2 move_by(const Positions& at, const Float2& pixels) {
  return {move_in_block(at[0].x, at[1].x, at[2].x, pixels),
          move_in_block(at[0].y, at[1].y, at[2].y, pixels)};
}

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

template <class Value>
__device__ __forceinline__ Value fetch(cudaTextureObject_t texture, const Float2& at) {
  return tex2D<Value>(texture, at.x, at.y);
}

/// The layouts that have code of their own. The rest share one that selects as it runs.
enum class Kind { semi_planar, rgb, other };

template <Kind kind, bool bicubic>
struct Reader {
  const TexturedSource& source;

  /// Luma as x, or RGB.
  __device__ Float3 first_at(const Float2& at) const {
    if (kind == Kind::semi_planar) return {fetch<float>(source.first, at), 0, 0};
    const auto texel = fetch<float4>(source.first, at);
    return {kind == Kind::other && source.layout == Layout::uyvy ? texel.y : texel.x, texel.y,
            texel.z};
  }

  __device__ Float3 first(const Float2& position) const {
    const Float2 at = source.first_placement(position);
    if (!bicubic) return first_at(at);
    Float3 sum{};
    for_each_cubic_tap(
        at, [&](const Float2& tap, float weight) { sum = sum + first_at(tap) * weight; });
    return sum;
  }

  __device__ Float2 chroma(const Float2& position) const {
    const Float2 at = source.chroma_placement(position);
    const auto texel = fetch<float4>(source.chroma[0], at);
    if (kind == Kind::semi_planar) return {texel.x, texel.y};
    if (source.layout == Layout::planar) return {texel.x, fetch<float>(source.chroma[1], at)};
    return source.layout == Layout::yuy2 ? Float2{texel.y, texel.w} : Float2{texel.x, texel.z};
  }

  template <Path path>
  __device__ Block block(const Positions& at, const Float2& site) const {
    Block block{};
#pragma unroll
    for (int i = 0; i < 4; ++i) block[i] = first(at[i]);
    if (kind == Kind::rgb) {
      if (path == Path::to_rgb) return block;
      // Half a pixel to either side: chroma is filtered before it is subsampled.
      const Float2 half = move_by(at, {0.5F, 0});
      block[4] = (first_at(source.first_placement(site - half)) +
                  first_at(source.first_placement(site + half))) *
                 0.5F;
      return block;
    }
    const Float2 shared = path == Path::to_rgb ? Float2{} : chroma(site);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Float2 uv = path == Path::to_rgb ? chroma(at[i]) : shared;
      block[i] = {block[i].x, uv.x, uv.y};
    }
    block[4] = {(block[0].x + block[1].x + block[2].x + block[3].x) / 4, shared.x, shared.y};
    return block;
  }
};

/// To the output's colour. The light is taken to be the same all over a block.
template <Path path, int count>
__device__ __forceinline__ void convert(const CameraColour& colour,
                                        const PhotometricCorrection* its_correction,
                                        const Float2* sites, Block* blocks) {
  if (path != Path::direct && its_correction != nullptr) {
    const PhotometricCorrection light = load_whole(its_correction);
    const Affine to_rgb = load_whole(&colour.to_rgb);
    const Affine from_rgb = load_whole(&colour.from_rgb);
#pragma unroll
    for (int b = 0; b < count; ++b) {
      const Float3 encoded_gains = light.encoded_gains_at(sites[b]);
#pragma unroll
      for (Float3& value : blocks[b]) value = from_rgb(light(to_rgb(value), encoded_gains));
    }
    return;
  }
  const Affine matrix = load_whole(&colour.to_output);
#pragma unroll
  for (int b = 0; b < count; ++b) {
#pragma unroll
    for (Float3& v : blocks[b]) {
      v = path != Path::direct
              ? matrix(v)
              : Float3{v.x * matrix.rows[0].x, v.y * matrix.rows[1].y, v.z * matrix.rows[2].z} +
                    matrix.offset;
    }
  }
}

/// Each kind converts its own blocks, where the compiler still knows which values are the same.
template <Path path, bool bicubic, int count>
__device__ __forceinline__ void read_blocks(const TexturedSource& source,
                                            const CameraColour& colour,
                                            const PhotometricCorrection* light, const Positions* at,
                                            const Float2* sites, Block* blocks) {
  const auto read_all = [&](auto reader) {
#pragma unroll
    for (int b = 0; b < count; ++b) blocks[b] = reader.template block<path>(at[b], sites[b]);
    convert<path, count>(colour, light, sites, blocks);
  };
  if (source.layout == Layout::semi_planar || source.layout == Layout::semi_planar16) {
    read_all(Reader<Kind::semi_planar, bicubic>{source});
  } else if (path != Path::direct && is_rgb(source.layout)) {
    read_all(Reader<Kind::rgb, bicubic>{source});
  } else {
    read_all(Reader<Kind::other, bicubic>{source});
  }
}

}  // namespace seamline::kernels

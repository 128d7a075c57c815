// Writing 2x2 blocks of the panorama.
#pragma once

#include <algorithm>

#include "kernels/cuda/store.cuh"
#include "kernels/warp/warp.h"

namespace seamline::kernels {

/// A 2x2 block's four pixels and, for YUV output, its chroma site. There, only a pixel's x and the
/// site's y and z are used in the end, and the compiler drops the rest.
using Block = std::array<Float3, 5>;

/// Rounds by adding 2^23, which leaves the code in the low bits: conversion is a slow instruction.
__device__ __forceinline__ std::uint32_t code_of(float value, float largest) {
  return __float_as_uint(__saturatef(value) * largest + 8388608.0F);
}

__device__ __forceinline__ std::uint16_t byte_pair(float first, float second) {
  return __byte_perm(code_of(first, 255), code_of(second, 255), 0x40);
}

template <int bits>
__device__ __forceinline__ std::uint32_t word_pair(float first, float second) {
  constexpr float largest = (1 << bits) - 1;
  return __byte_perm(code_of(first, largest), code_of(second, largest), 0x5410) << (16 - bits);
}

/// Bit i of `seen` is for pixel i. Only a `ragged` block may cross the frame's edge, or be
/// unaligned.
template <bool rgb, bool ragged>
__device__ __forceinline__ void store_block(const Destination& to, int x, int y, const Block& block,
                                            unsigned seen) {
  const PlaneView& first = to.planes[0];
  if (ragged && (x >= first.width || y >= first.height)) return;
  const auto store = [&]<class Word>(std::uint8_t* address, Word word, bool half) {
    if (ragged) {
      store_unaligned(address, word, sizeof(Word) >> half);
    } else {
      *reinterpret_cast<Word*>(address) = word;
    }
  };
  const bool one_column = x + 1 == first.width;
  const auto store_rows = [&](auto word_of) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      if (ragged && y + row >= first.height) break;
      const auto word = word_of(2 * row, 2 * row + 1);
      store(first.row(y + row) + unsigned{sizeof word / 2} * x, word, one_column);
    }
  };
  const Float3& site = block[4];
  if (rgb && to.layout == Layout::rgb16) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (ragged && (x + i % 2 >= first.width || y + i / 2 >= first.height)) continue;
      const Float3& v = block[i];
      store(first.row(y + i / 2) + 8U * (x + i % 2),
            word_pair<16>(v.x, v.y) | std::uint64_t{word_pair<16>(v.z, seen >> i & 1)} << 32,
            false);
    }
  } else if (rgb) {
    const auto pixel = [&](int i) -> std::uint64_t {
      const Float3& v = block[i];
      return __byte_perm(byte_pair(v.x, v.y), byte_pair(v.z, seen >> i & 1), 0x5410);
    };
    store_rows([&](int left, int right) { return pixel(left) | pixel(right) << 32; });
  } else if (to.layout == Layout::semi_planar16) {
    store_rows([&](int left, int right) { return word_pair<10>(block[left].x, block[right].x); });
    store(to.planes[1].row(y >> 1) + 2U * x, word_pair<10>(site.y, site.z), false);
  } else {
    store_rows([&](int left, int right) { return byte_pair(block[left].x, block[right].x); });
    if (to.layout == Layout::semi_planar) {
      store(to.planes[1].row(y >> 1) + 1U * x, byte_pair(site.y, site.z), false);
    } else {
      to.planes[1].row(y >> 1)[x / 2U] = code_of(site.y, 255);
      to.planes[2].row(y >> 1)[x / 2U] = code_of(site.z, 255);
    }
  }
}

/// For a block's row: two pixels, or one pair of chroma samples.
inline bool is_aligned(const Destination& destination) {
  const PlaneElements elements = elements_of(destination.layout);
  const int alignment = 2 * elements.channel_bytes * elements.first_channels;
  return std::ranges::all_of(destination.planes, [&](const PlaneView& plane) {
    return (reinterpret_cast<std::uintptr_t>(plane.data) | plane.stride) % alignment == 0;
  });
}

}  // namespace seamline::kernels

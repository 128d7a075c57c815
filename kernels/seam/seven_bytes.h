// A row of a matching window, in each back end's own instructions for bytes.
#pragma once

#include <array>
#include <bit>

#include "kernels/geometry/vector.h"

#ifdef __CUDACC__
#include "kernels/cuda/byte_products.cuh"
#endif

namespace seamline::kernels {

#ifdef __CUDA_ARCH__
/// Seven bytes of a row whose start is aligned to a word: the first four, and the last four.
struct SevenBytes {
  std::array<std::uint32_t, 2> words;

  SEAMLINE_HOST_DEVICE SevenBytes(const std::uint8_t* row, unsigned first) {
    const auto* aligned = reinterpret_cast<const std::uint32_t*>(row) + first / 4;
    const std::uint32_t last = first % 4 < 2 ? 0 : aligned[2];
    words[0] = __funnelshift_r(aligned[0], aligned[1], 8 * first);
    words[1] = __byte_perm(words[0], __funnelshift_r(aligned[1], last, 8 * first), 0x6543);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool ends_in_zero() const {
    return (words[0] & 255) == 0 || words[1] >> 24 == 0;
  }
};

/// For each i under 6, the sum of bytes i and i + 1 of `a` and of `b`, times four signed bytes.
SEAMLINE_HOST_DEVICE std::array<float, 6> weighted_sums(const SevenBytes& a, const SevenBytes& b,
                                                        std::uint32_t weights) {
  std::array<float, 6> sums;
  SEAMLINE_UNROLL
  for (int i = 0; i < 6; ++i) {
    // Added to the bits of 1.5 * 2^23, as byte_as_float() does it.
    const unsigned bytes = __byte_perm(a.words[i / 3], b.words[i / 3], 0x5410 + 0x1111 * (i % 3));
    sums[i] = __int_as_float(add_products(0x4B400000, bytes, weights)) - 12582912.0F;
  }
  return sums;
}
#else
// The same two for the CPU, which has all six in one vector.
struct SevenBytes {
  std::uint64_t bytes;

  SEAMLINE_HOST_DEVICE SevenBytes(const std::uint8_t* row, unsigned first) {
    std::array<std::uint32_t, 2> words{};
    std::memcpy(words.data(), row + first, 4);
    std::memcpy(&words[1], row + first + 3, 4);
    bytes = words[0] | std::uint64_t{words[1]} << 24;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool ends_in_zero() const {
    return (bytes & 255) == 0 || bytes >> 48 == 0;
  }
};

SEAMLINE_HOST_DEVICE std::array<float, 8> weighted_sums(const SevenBytes& a, const SevenBytes& b,
                                                        std::uint32_t weights) {
  using Longs = std::uint64_t __attribute__((vector_size(16)));
  using Bytes = std::uint8_t __attribute__((vector_size(16)));
  using Shorts = std::int16_t __attribute__((vector_size(16)));
  using Ints = std::int32_t __attribute__((vector_size(32)));
  using Floats = float __attribute__((vector_size(32)));
  const auto term = [&](std::uint64_t bytes, int weight) {
    const Bytes spread =
        __builtin_shufflevector(std::bit_cast<Bytes>(Longs{bytes, 0}), Bytes{}, 0, 16, 1, 17, 2, 18,
                                3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const auto w = static_cast<std::int8_t>(weights >> 8 * weight);
    return std::bit_cast<Shorts>(spread) * Shorts{w, w, w, w, w, w, w, w};
  };
  const Ints first = __builtin_convertvector(term(a.bytes, 0) + term(a.bytes >> 8, 1), Ints);
  const Ints second = __builtin_convertvector(term(b.bytes, 2) + term(b.bytes >> 8, 3), Ints);
  const Floats sums = __builtin_convertvector(first + second, Floats);
  std::array<float, 8> result;
  std::memcpy(result.data(), &sums, sizeof sums);
  return result;
}
#endif

}  // namespace seamline::kernels

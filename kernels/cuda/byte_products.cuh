// Products of bytes on the tensor cores, which every GPU has from Turing on.
#pragma once

#include <array>

namespace seamline::kernels {

/// A thread's share of a warp's 16x8 sums. Lane 4g + q has [h][e] of row g + 8h and column 2q + e.
using ProductSums = int[2][2];

/// Adds the product of 16x16 unsigned bytes and 16x8 signed ones. Lane 4g + q gives the bytes 4q
/// to 4q + 3: of the first matrix's rows g and g + 8, and of the second's column g.
__device__ __forceinline__ void add_products(ProductSums& sums, const unsigned (&rows)[2],
                                             unsigned column) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+r"(sums[0][0]), "+r"(sums[0][1]), "+r"(sums[1][0]), "+r"(sums[1][1])
      : "r"(rows[0]), "r"(rows[1]), "r"(column));
#else
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(sums[h][0]), "+r"(sums[h][1])
        : "r"(rows[h]), "r"(column));
  }
#endif
}

/// The same for one thread's four unsigned bytes and four signed ones.
__device__ __forceinline__ int add_products(int sum, unsigned row, unsigned column) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(row), "r"(column));
  return sum;
}

/// Combines a value for each of a thread's 2 or 4 rows with those of the three threads that share
/// them. Lane 4g + q gets the result for its row q % rows.
template <class Value, std::size_t rows, class Combine>
__device__ __forceinline__ Value across_row(const std::array<Value, rows>& values,
                                            Combine combine) {
  const auto trade = [&](Value first, Value second, int lanes_apart) {
    const bool later = (threadIdx.x & lanes_apart) != 0;
    return combine(later ? second : first,
                   __shfl_xor_sync(~0U, later ? first : second, lanes_apart));
  };
  const Value first = trade(values[0], values[1], 1);
  return trade(first, rows == 2 ? first : trade(values[rows - 2], values[rows - 1], 1), 2);
}

}  // namespace seamline::kernels

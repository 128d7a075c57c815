// A block of threads as a team. seam/steps.h says what a team does.
#pragma once

#include <array>

namespace seamline::kernels {

template <int members>
struct BlockTeam {
  template <class Visit>
  __device__ void each(int count, Visit visit) const {
    __builtin_assume(threadIdx.x < members);
    for (int i = threadIdx.x; i < count; i += members) visit(i);
    __syncthreads();
  }

  template <int n, class Add>
  __device__ std::array<float, n> sum(int count, Add add) const {
    __shared__ float partial[members / 32][n];
    std::array<float, n> sums{};
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += members) add(i, sums);
#pragma unroll
    for (int k = 0; k < n; ++k) {
      for (int apart = 16; apart > 0; apart /= 2) sums[k] += __shfl_xor_sync(~0U, sums[k], apart);
      if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32][k] = sums[k];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < n; ++k) {
      sums[k] = 0;
      for (int warp = 0; warp < members / 32; ++warp) sums[k] += partial[warp][k];
    }
    __syncthreads();
    return sums;
  }
};

}  // namespace seamline::kernels

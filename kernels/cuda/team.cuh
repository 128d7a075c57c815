// A block of threads as a team. seam/steps.h says what a team does.
#pragma once

#include <cuda_pipeline_primitives.h>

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

  /// Only the warps that have work meet at each step's barrier.
  template <int count, class Visit>
  __device__ void in_turn(int steps, Visit visit) const {
    static_assert(count <= members && count % 32 == 0);
    if (threadIdx.x < count) {
#pragma unroll 8
      for (int step = 0; step < steps; ++step) {
        visit(step, threadIdx.x);
        asm volatile("bar.sync 1, %0;" ::"n"(count) : "memory");
      }
    }
    __syncthreads();
  }

  /// All the words are on their way at once.
  template <class From>
  __device__ void fetch(int count, void* to, From from) const {
    for (int i = threadIdx.x; i < count; i += members)
      __pipeline_memcpy_async(static_cast<int4*>(to) + i, from(i), sizeof(int4));
    __pipeline_commit();
    __pipeline_wait_prior(0);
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

#include "kernels/stereo/stereo_steps.h"

#include "kernels/cuda/chain.cuh"

namespace seamline::kernels {
namespace {

constexpr int threads = 256;

constexpr int rows_of_a_thread = 2;

template <class Step>
__global__ void for_each_pixel(const __grid_constant__ Step step, int width, int height) {
  wait_for_last_kernel();
  const int x = blockIdx.x * threads + threadIdx.x;
#pragma unroll
  for (int i = 0; i < rows_of_a_thread; ++i) {
    const int y = blockIdx.y * rows_of_a_thread + i;
    if (x < width && y < height) step(x, y);
  }
}

constexpr int tile_rows = 16;
constexpr int run_length = 16;

/// A tile is as wide as whole runs can make it, with a thread for each column of its blocks.
__host__ __device__ int tile_columns(int radius) {
  return (threads - 2 * radius) / run_length * run_length;
}

/// First each thread sums down one column, then along a run of one row.
template <BlockTestJob::Measure measure>
__global__ void __launch_bounds__(threads) test_blocks(const __grid_constant__ BlockTestJob job) {
  __shared__ int column_sums[tile_rows][threads + 1];
  wait_for_last_kernel();
  const ConstPlaneView& picture = job.picture;
  const int block = 2 * job.radius + 1;
  const int x0 = blockIdx.x * tile_columns(job.radius);
  const int y0 = blockIdx.y * tile_rows;

  const int x = clamp_index(x0 - job.radius + static_cast<int>(threadIdx.x), picture.width);
  int y = y0 - job.radius;
  int above = slope_x(picture, x, y - 1);
  int level = slope_x(picture, x, y);
  int total = 0;
  const auto add_row = [&] {
    if constexpr (measure == BlockTestJob::Measure::non_zero) {
      total += picture.row(clamp_index(y, picture.height))[x] != 0;
    } else {
      const int below = slope_x(picture, x, y + 1);
      total += abs(above + 2 * level + below);
      above = level, level = below;
    }
    ++y;
  };
  // A block's sum is the total after its last row less the total before its first.
#pragma unroll 8
  for (int i = 0; i < tile_rows + block - 1; ++i) {
    if (i < tile_rows) column_sums[i][threadIdx.x] = -total;
    add_row();
    if (i >= block - 1) column_sums[i - block + 1][threadIdx.x] += total;
  }
  __syncthreads();

  const int row = threadIdx.x % tile_rows;
  const int first = threadIdx.x / tile_rows * run_length;
  if (first >= tile_columns(job.radius) || x0 + first >= picture.width ||
      y0 + row >= picture.height) {
    return;
  }
  const int* sums = column_sums[row] + first;
  int sum = 0;
  for (int i = 0; i < block - 1; ++i) sum += sums[i];
  unsigned passed[run_length / 4] = {};
#pragma unroll
  for (int i = 0; i < run_length; ++i) {
    sum += sums[i + block - 1];
    if (sum >= job.least_sum()) passed[i / 4] |= 1 << (i % 4 * 8);
    sum -= sums[i];
  }
  *reinterpret_cast<uint4*>(job.passed.row(y0 + row) + x0 + first) = {passed[0], passed[1],
                                                                      passed[2], passed[3]};
}

}  // namespace

void run(const StereoStepJob& job, Cuda target) {
  const dim3 grid(divide_up(job.width, threads), divide_up(job.height, rows_of_a_thread));
  std::visit(
      [&]<class Step>(const Step& step) {
        launch_chained("filter for stereo matching", for_each_pixel<Step>, grid, threads,
                       target.stream, step, job.width, job.height);
      },
      job.step);
}

void run(const BlockTestJob& job, Cuda target) {
  using Measure = BlockTestJob::Measure;
  const auto kernel = job.measure == Measure::non_zero ? test_blocks<Measure::non_zero>
                                                       : test_blocks<Measure::sobel_magnitude>;
  const dim3 grid(divide_up(job.picture.width, tile_columns(job.radius)),
                  divide_up(job.picture.height, tile_rows));
  launch_chained("test blocks", kernel, grid, threads, target.stream, job);
}

}  // namespace seamline::kernels

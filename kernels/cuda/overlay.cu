// A thread for each 2x2 pixels. A scoreboard has so few that the launch bounds it.
#include "kernels/cuda/check.cuh"
#include "kernels/operations/overlay.h"

namespace seamline::kernels {
namespace {

__global__ void overlay(const __grid_constant__ OverlayJob job) {
  job.cover_block(2 * (blockIdx.x * blockDim.x + threadIdx.x),
                  2 * (blockIdx.y * blockDim.y + threadIdx.y));
}

}  // namespace

void run(const OverlayJob& job, Cuda target) {
  const dim3 block(32, 4);
  const dim3 grid(divide_up<int>(job.picture.width, 2 * block.x),
                  divide_up<int>(job.picture.height, 2 * block.y));
  overlay<<<grid, block, 0, target.stream>>>(job);
  check_launch("draw an overlay");
}

}  // namespace seamline::kernels

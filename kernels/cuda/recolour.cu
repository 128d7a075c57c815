// A thread for each 2x2 pixels. The curves' tables stay in L1.
#include "kernels/operations/recolour.h"

#include "kernels/cuda/check.cuh"

namespace seamline::kernels {
namespace {

__global__ void recolour(const __grid_constant__ RecolourJob job) {
  const int x = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
  const int y = 2 * (blockIdx.y * blockDim.y + threadIdx.y);
  if (x < job.width() && y < job.height()) job.convert_block(x, y);
}

}  // namespace

void run(const RecolourJob& job, Cuda target) {
  const dim3 block(32, 8);
  const dim3 grid(divide_up<int>(job.width(), 2 * block.x),
                  divide_up<int>(job.height(), 2 * block.y));
  recolour<<<grid, block, 0, target.stream>>>(job);
  check_launch("convert colours");
}

}  // namespace seamline::kernels

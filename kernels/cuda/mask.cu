// A thread for each pixel, and a warp for each row of a tile. Bound by writing the mask.
#include "kernels/operations/mask.h"

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/store.cuh"

namespace seamline::kernels {
namespace {

template <class Job>
__global__ void fill_mask(const __grid_constant__ Job job) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= job.mask.width || y >= job.mask.height) return;
  store_unaligned(job.mask.row(y) + 4 * x, job.word_at(x, y));
}

template <class Job>
void launch(const Job& job, Cuda target) {
  const dim3 block(tile_width, 8);
  const dim3 grid(divide_up<int>(job.mask.width, block.x),
                  divide_up<int>(job.mask.height, block.y));
  fill_mask<<<grid, block, 0, target.stream>>>(job);
  check_launch("draw the coverage mask");
}

}  // namespace

void run(const PairMaskJob& job, Cuda target) { launch(job, target); }
void run(const TileMaskJob& job, Cuda target) { launch(job, target); }

}  // namespace seamline::kernels

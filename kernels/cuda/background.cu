// A thread for each tile, and then for each run of 8 cells. Chains of small loads bound them.
#include "kernels/cuda/check.cuh"
#include "kernels/play/background.h"

namespace seamline::kernels {
namespace {

constexpr int block_width = 8;
constexpr int block_height = 8;

template <class Step>
__global__ void __launch_bounds__(block_width* block_height)
    for_each_in_scene(const __grid_constant__ Step step, int width, int height) {
  const int x = blockIdx.x * block_width + threadIdx.x;
  const int y = blockIdx.y * block_height + threadIdx.y;
  if (x < width && y < height) step(x, y);
}

template <class Step>
void run_over_scene(const Step& step, int width, int height, Cuda target) {
  const dim3 blocks(divide_up(width, block_width), divide_up(height, block_height));
  for_each_in_scene<<<blocks, dim3(block_width, block_height), 0, target.stream>>>(step, width,
                                                                                   height);
}

}  // namespace

void run(const BackgroundJob& job, Cuda target) {
  const SceneGrid& grid = job.place.grid;
  run_over_scene(job.place, grid.columns, grid.rows, target);
  run_over_scene(SmoothSceneChange{grid}, grid.columns, grid.rows, target);
  run_over_scene(job.subtract, grid.columns * scene_tile_side / scene_run,
                 grid.rows * scene_tile_side, target);
  check_launch("background subtraction");
}

}  // namespace seamline::kernels

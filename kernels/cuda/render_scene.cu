// A block for each shot, and a thread for each 2x2 pixels. Bound by arithmetic.
#include "kernels/test_scene/render_scene.h"

#include "kernels/cuda/check.cuh"

namespace seamline::kernels {
namespace {

__global__ void render_scene(const __grid_constant__ RenderSceneJob job) {
  const Shot shot = job.shots[blockIdx.x];
  job.draw_block(shot.left + 2 * threadIdx.x, shot.top + 2 * threadIdx.y, shot.spheres);
}

}  // namespace

void run(const RenderSceneJob& job, Cuda target) {
  if (job.shot_count == 0) return;
  render_scene<<<job.shot_count, dim3(shot_side / 2, shot_side / 2), 0, target.stream>>>(job);
  check_launch("draw the test scene");
}

}  // namespace seamline::kernels

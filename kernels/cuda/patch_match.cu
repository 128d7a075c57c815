// A block for each patch, with its window in shared memory. There are too few to fill a GPU, so it
// is bound by the latency of one block's loads and barriers.
#include "kernels/cuda/check.cuh"
#include "kernels/cuda/team.cuh"
#include "kernels/motion/patch_match.h"

namespace seamline::kernels {
namespace {

constexpr int members = 160;

__global__ void __launch_bounds__(members)
    match_patches(const __grid_constant__ PatchMatchJob job) {
  __shared__ PatchMatchJob::Shared shared;
  job(BlockTeam<members>{}, blockIdx.x, shared);
}

}  // namespace

void run(const PatchMatchJob& job, Cuda target) {
  if (job.count == 0) return;
  match_patches<<<job.count, members, 0, target.stream>>>(job);
  check_launch("match patches");
}

}  // namespace seamline::kernels

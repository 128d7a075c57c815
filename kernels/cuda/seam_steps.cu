// A thread for each point, or a block for each team. The planes are small and stay in L2.
#include "kernels/cuda/check.cuh"
#include "kernels/cuda/team.cuh"
#include "kernels/seam/steps.h"

namespace seamline::kernels {
namespace {

constexpr int block_width = 16;
constexpr int block_height = 8;
/// The steps wait on chains of loads, so more threads are worth the registers that some spill.
constexpr int blocks_per_processor = 8;

template <class Step>
__global__ void __launch_bounds__(block_width* block_height, blocks_per_processor)
    for_each_point(const __grid_constant__ Step step, int width, int height) {
  const int x = blockIdx.x * block_width + threadIdx.x;
  const int y = blockIdx.y * block_height + threadIdx.y;
  if (x < width && y < height) step(x, y, blockIdx.z);
}

/// Only the sums are worth many threads; for the others a barrier should be cheap.
template <class Work>
constexpr int members_for = std::is_same_v<Work, ReduceOverlapGains> ? 512 : 64;

template <class Work>
__global__ void __launch_bounds__(members_for<Work>)
    for_each_team(const __grid_constant__ Work work) {
  __shared__ typename Work::Shared shared;
  BlockTeam<members_for<Work>> team;
  work(team, blockIdx.x, shared);
}

}  // namespace

void run(const SeamStepJob& job, Cuda target) {
  if (job.width == 0 || job.height == 0) return;
  const dim3 grid(divide_up(job.width, block_width), divide_up(job.height, block_height),
                  job.layers);
  std::visit(
      [&](const auto& step) {
        for_each_point<<<grid, dim3(block_width, block_height), 0, target.stream>>>(step, job.width,
                                                                                    job.height);
      },
      job.step);
  check_launch("work on the seams");
}

void run(const SeamTeamJob& job, Cuda target) {
  if (job.teams == 0) return;
  std::visit(
      [&]<class Work>(const Work& work) {
        for_each_team<<<job.teams, members_for<Work>, 0, target.stream>>>(work);
      },
      job.work);
  check_launch("work on the seams");
}

}  // namespace seamline::kernels

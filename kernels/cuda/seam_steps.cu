// A thread for each point, or a block for each team. The planes are small and stay in L2.
#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/team.cuh"
#include "kernels/seam/steps.h"

namespace seamline::kernels {
namespace {

constexpr const char* task = "work on the seams";
constexpr int block_width = 16;
constexpr int block_height = 8;
/// The steps wait on chains of loads, so more threads are worth the registers that some spill.
constexpr int blocks_per_processor = 8;

template <class Step>
__global__ void __launch_bounds__(block_width* block_height, blocks_per_processor)
    for_each_point(const __grid_constant__ Step step, int width, int height, DueCells due) {
  wait_for_last_kernel();
  const int x = blockIdx.x * block_width + threadIdx.x;
  const int y = blockIdx.y * block_height + threadIdx.y;
  if (x < width && y < height && due.has_row(y)) step(x, y, blockIdx.z);
}

/// The others have little that many threads could share.
template <class Work>
constexpr int members_for =
    std::is_same_v<Work, ReduceOverlapGains> || std::is_same_v<Work, FindSeamPath> ? 512 : 64;

template <class Work>
__global__ void __launch_bounds__(members_for<Work>)
    for_each_team(const __grid_constant__ Work work) {
  __shared__ typename Work::Shared shared;
  BlockTeam<members_for<Work>> team;
  wait_for_last_kernel();
  work(team, blockIdx.x, shared);
}

}  // namespace

void run(const SeamStepJob& job, Cuda target) {
  if (job.width == 0 || job.height == 0) return;
  const dim3 grid(divide_up(job.width, block_width), divide_up(job.height, block_height),
                  job.layers);
  std::visit(
      [&]<class Step>(const Step& step) {
        launch_chained(task, for_each_point<Step>, grid, dim3(block_width, block_height),
                       target.stream, step, job.width, job.height, job.due);
      },
      job.step);
}

void run(const SeamTeamJob& job, Cuda target) {
  if (job.teams == 0) return;
  std::visit(
      [&]<class Work>(const Work& work) {
        launch_chained(task, for_each_team<Work>, job.teams, members_for<Work>, target.stream,
                       work);
      },
      job.work);
}

}  // namespace seamline::kernels

// A block surveys each batch of tiles, and then a block traces each patch that is left. Only the
// device knows how many those are, so a fixed number of blocks share them out. Both steps are bound
// by the latency of their arithmetic: there are too few tiles to fill a GPU.
#include "kernels/cuda/check.cuh"
#include "kernels/cuda/team.cuh"
#include "kernels/warp/tile_survey.h"
#include "kernels/warp/tile_trace.h"

namespace seamline::kernels {
namespace {

constexpr int surveyors = SurveySheet::tiles * SurveySheet::cameras;
constexpr int tracers = 128;
constexpr int tracing_blocks = 2048;

template <class AnyRays>
__global__ void __launch_bounds__(surveyors, 4)
    survey_tiles(const __grid_constant__ TileJob job, const __grid_constant__ AnyRays rays) {
  __shared__ SurveySheet sheet;
  survey_batch(job, rays, blockIdx.x, BlockTeam<surveyors>{}, sheet);
}

template <class AnyRays>
__global__ void __launch_bounds__(tracers)
    trace_patches(const __grid_constant__ TileJob job, const __grid_constant__ AnyRays rays) {
  __shared__ TraceSheet sheet;
  const int count = traces_due(job);
  for (int i = blockIdx.x; i < count; i += gridDim.x) {
    trace_patch(job, rays, i, BlockTeam<tracers>{}, sheet);
  }
}

}  // namespace

void run(const TileJob& job, const PixelToRay& rays, Cuda target) {
  constexpr const char* task = "lay the tiles";
  check(cudaMemsetAsync(job.used, 0, sizeof(TileCounts), target.stream), task);
  std::visit(
      [&](const auto& picture) {
        survey_tiles<<<survey_batches(job), surveyors, 0, target.stream>>>(job, picture);
        trace_patches<<<tracing_blocks, tracers, 0, target.stream>>>(job, picture);
      },
      rays);
  check_launch(task);
}

}  // namespace seamline::kernels

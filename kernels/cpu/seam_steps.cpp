// The steps are scalar code. They are compiled once more for AVX2, for its fused multiply-add and
// its rounding; wider vectors would add nothing.
#include "kernels/cpu/map_cells.h"
#include "kernels/cpu/team.h"
#include "kernels/cpu/threads.h"
#include "kernels/seam/steps.h"

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_BASELINE_TARGETS | HWY_SCALAR | HWY_EMU128))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/seam_steps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {

template <class Step>
HWY_NOINLINE HWY_FLATTEN void run_row(const Step& step, int first, int end, int y, int layer) {
  for (int x = first; x < end; ++x) step(x, y, layer);
}

template <class Step>
void run_over(const SeamStepJob& job, const Step& step) {
  parallel_for(job.height * job.layers, 1 + 1024 / (job.width + 1),
               [&](int begin, int end) HWY_ATTR {
                 for (int row = begin; row < end; ++row) {
                   if (job.due.has_row(row % job.height))
                     run_row(step, 0, job.width, row % job.height, row / job.height);
                 }
               });
}

/// Of a row of cells: their coarse nodes, or else the rest.
template <class Step>
HWY_FLATTEN void run_cells(const Step& step, int camera, int row, bool coarse) {
  const CameraNodes& nodes = step.map.cameras[camera];
  const int subdivision = subdivision_of(step, camera);
  if ((step.map.live >> camera & 1) == 0 || row >= nodes.rays.height ||
      (!coarse && subdivision == 1))
    return;
  const auto run_node = [&](int x, int y) HWY_ATTR { run_row(step, x, x + 1, y, camera); };
  for (int column = 0; column < nodes.rays.width; ++column) {
    const MapCell cell(nodes, column, row);
    if (!needs(step, cell)) continue;
    if (coarse) {
      run_node(column * subdivision, row * subdivision);
    } else if (!fill_if_smooth(step, camera, cell)) {
      cell.for_each_node(subdivision, run_node);
    }
  }
}

template <class Step>
  requires std::is_same_v<Step, GeometryStep> || std::is_same_v<Step, BandStep>
void run_over(const SeamStepJob& job, const Step& step) {
  int rows = 0;
  for (int camera = 0; camera < job.layers; ++camera)
    rows = std::max(rows, step.map.cameras[camera].rays.height);
  for (const bool coarse : {true, false}) {
    parallel_for(rows * job.layers, 4, [&](int begin, int end) HWY_ATTR {
      for (int i = begin; i < end; ++i) run_cells(step, i / rows, i % rows, coarse);
    });
  }
}

void run_step(const SeamStepJob& job) {
  std::visit([&](const auto& step) HWY_ATTR { run_over(job, step); }, job.step);
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(run_step);

void run(const SeamStepJob& job, Cpu /*target*/) { HWY_DYNAMIC_DISPATCH(run_step)(job); }

void run(const SeamTeamJob& job, Cpu /*target*/) {
  std::visit(
      [&]<class Work>(const Work& work) {
        parallel_for(job.teams, 1, [&](int begin, int end) {
          SerialTeam team;
          typename Work::Shared shared{};
          for (int index = begin; index < end; ++index) work(team, index, shared);
        });
      },
      job.work);
}

}  // namespace seamline::kernels
#endif

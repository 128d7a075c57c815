#include "kernels/cpu/team.h"
#include "kernels/cpu/threads.h"
#include "kernels/seam/steps.h"

namespace seamline::kernels {

void run(const SeamStepJob& job, Cpu /*target*/) {
  std::visit(
      [&](const auto& step) {
        parallel_for(job.height * job.layers, 1 + 1024 / (job.width + 1), [&](int begin, int end) {
          for (int row = begin; row < end; ++row) {
            if (!job.due.has_row(row % job.height)) continue;
            for (int x = 0; x < job.width; ++x) step(x, row % job.height, row / job.height);
          }
        });
      },
      job.step);
}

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

#include "kernels/cpu/team.h"
#include "kernels/cpu/threads.h"
#include "kernels/warp/tile_survey.h"
#include "kernels/warp/tile_trace.h"

namespace seamline::kernels {

void run(const TileJob& job, const PixelToRay& rays, Cpu /*target*/) {
  *job.used = {};
  std::visit(
      [&](const auto& picture) {
        parallel_for(survey_batches(job), 2, [&](int begin, int end) {
          SurveySheet sheet{};
          for (int i = begin; i < end; ++i) survey_batch(job, picture, i, SerialTeam{}, sheet);
        });
        parallel_for(traces_due(job), 8, [&](int begin, int end) {
          TraceSheet sheet{};
          for (int i = begin; i < end; ++i) trace_patch(job, picture, i, SerialTeam{}, sheet);
        });
      },
      rays);
}

}  // namespace seamline::kernels

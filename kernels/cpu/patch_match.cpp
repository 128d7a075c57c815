#include "kernels/motion/patch_match.h"

#include "kernels/cpu/team.h"
#include "kernels/cpu/threads.h"

namespace seamline::kernels {

void run(const PatchMatchJob& job, Cpu /*target*/) {
  parallel_for(job.count, 16, [&](int begin, int end) {
    PatchMatchJob::Shared shared{};
    for (int index = begin; index < end; ++index) job(SerialTeam{}, index, shared);
  });
}

}  // namespace seamline::kernels

#include "kernels/operations/recolour.h"

#include "kernels/cpu/threads.h"

namespace seamline::kernels {

void run(const RecolourJob& job, Cpu /*target*/) {
  parallel_for(divide_up(job.height(), 2), 4, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) {
      for (int x = 0; x < job.width(); x += 2) job.convert_block(x, 2 * row);
    }
  });
}

}  // namespace seamline::kernels

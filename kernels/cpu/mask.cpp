#include "kernels/operations/mask.h"

#include <cstring>

#include "kernels/cpu/threads.h"

namespace seamline::kernels {
namespace {

template <class Job>
void fill_mask(const Job& job) {
  parallel_for(job.mask.height, 8, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < job.mask.width; ++x) {
        const std::uint32_t word = job.word_at(x, y);
        std::memcpy(job.mask.row(y) + x * sizeof word, &word, sizeof word);
      }
    }
  });
}

}  // namespace

void run(const PairMaskJob& job, Cpu /*target*/) { fill_mask(job); }
void run(const TileMaskJob& job, Cpu /*target*/) { fill_mask(job); }

}  // namespace seamline::kernels

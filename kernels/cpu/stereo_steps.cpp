#include "kernels/stereo/stereo_steps.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "kernels/cpu/threads.h"

namespace seamline::kernels {
namespace {

/// Takes the step by value, so that the compiler knows that no pixel is part of it.
template <class Step>
void for_each_pixel(const Step step, int width, int begin, int end) {
  for (int y = begin; y < end; ++y) {
    for (int x = 0; x < width; ++x) step(x, y);
  }
}

void add_measures(const BlockTestJob& job, int y, int sign, int* __restrict sums) {
  const ConstPlaneView picture = job.picture;
  const std::uint8_t* level = picture.row(clamp_index(y, picture.height));
  if (job.measure == BlockTestJob::Measure::non_zero) {
    for (int x = 0; x < picture.width; ++x) sums[x] += level[x] != 0 ? sign : 0;
    return;
  }
  const std::uint8_t* above = picture.row(clamp_index(y - 1, picture.height));
  const std::uint8_t* below = picture.row(clamp_index(y + 1, picture.height));
  const auto add = [&](int x, int before, int after) {
    const auto sobel = static_cast<std::int16_t>(above[after] + 2 * level[after] + below[after] -
                                                 above[before] - 2 * level[before] - below[before]);
    sums[x] += static_cast<std::int16_t>(sign * greater<std::int16_t>(sobel, -sobel));
  };
  const int last = picture.width - 1;
  for (int x = 1; x < last; ++x) add(x, x - 1, x + 1);
  if (last > 0) {
    add(0, 0, 1);
    add(last, last - 1, last);
  }
}

void test_rows(const BlockTestJob& job, int begin, int end) {
  const int radius = job.radius;
  const int width = job.picture.width;
  const int least_sum = job.least_sum();
  std::vector<int> padded(width + 2 * radius);
  int* columns = padded.data() + radius;
  for (int y = begin - radius; y < begin + radius; ++y) add_measures(job, y, 1, columns);
  for (int y = begin; y < end; ++y) {
    add_measures(job, y + radius, 1, columns);
    std::fill_n(columns - radius, radius, columns[0]);
    std::fill_n(columns + width, radius, columns[width - 1]);
    std::uint8_t* passed = job.passed.row(y);
    int sum = 0;
    for (int x = -radius; x < radius; ++x) sum += columns[x];
    for (int x = 0; x < width; ++x) {
      sum += columns[x + radius];
      passed[x] = sum >= least_sum ? 1 : 0;
      sum -= columns[x - radius];
    }
    add_measures(job, y - radius, -1, columns);
  }
}

}  // namespace

void run(const StereoStepJob& job, Cpu /*target*/) {
  parallel_for(job.height, 32, [&](int begin, int end) {
    std::visit([&](const auto& step) { for_each_pixel(step, job.width, begin, end); }, job.step);
  });
}

void run(const BlockTestJob& job, Cpu /*target*/) {
  parallel_for(job.picture.height, 128, [&](int begin, int end) { test_rows(job, begin, end); });
}

}  // namespace seamline::kernels

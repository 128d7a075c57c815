#include "gst/input/frame_rate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace seamline::gst {
namespace {

/// The unit of time in Matroska and FLV, which is the coarsest.
constexpr std::int64_t coarsest_tick = 1'000'000;

struct Measurement {
  double per_second;
  double tolerance;  ///< As a share of it.
};

Measurement measure_steps(const std::vector<std::int64_t>& steps) {
  std::vector<std::int64_t> sorted = steps;
  std::ranges::sort(sorted);
  const std::int64_t median = sorted[(sorted.size() - 1) / 2];
  const auto is_usual = [&](std::int64_t step) {
    return std::abs(step - median) <= std::max(median / 4, coarsest_tick);
  };
  // Within a run of usual steps rounding cancels, so only the ends of each run add to the error.
  double sum = 0;
  int runs = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!is_usual(steps[i])) continue;
    sum += steps[i];
    runs += i == 0 || !is_usual(steps[i - 1]) ? 1 : 0;
  }
  std::erase_if(sorted, [&](std::int64_t step) { return !is_usual(step); });
  const bool coarse =
      std::ranges::all_of(sorted, [](std::int64_t step) { return step % coarsest_tick == 0; });
  const std::int64_t jitter = std::max(sorted.back() - sorted.front(), coarse ? coarsest_tick : 0);
  return {1e9 * sorted.size() / sum, jitter * runs / sum + 2e-5};
}

FrameRate in_lowest_terms(double frames, double seconds) {
  const auto whole = [](double value) {
    return static_cast<int>(std::lround(std::min(value, 2e9)));
  };
  const int common = std::gcd(whole(frames), whole(seconds));
  return {whole(frames) / common, whole(seconds) / common};
}

}  // namespace

FrameRate usual_rate(std::vector<std::int64_t> times, FrameRate stated) {
  std::ranges::sort(times);
  std::vector<std::int64_t> steps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
  }
  if (steps.empty()) return stated;
  const Measurement measured = measure_steps(steps);
  const auto error = [&](FrameRate rate) {
    return std::abs(rate.per_second() / measured.per_second - 1);
  };
  const auto fits = [&](FrameRate rate) {
    return rate.frames > 0 && error(rate) <= measured.tolerance;
  };

  const FrameRate whole = in_lowest_terms(std::round(measured.per_second), 1);
  const FrameRate ntsc = in_lowest_terms(1000.0 * whole.frames, 1001);
  for (const FrameRate common : {whole, ntsc}) {
    if (fits(common) && common.step() == stated.step()) return common;
  }
  const FrameRate nearest = error(ntsc) < error(whole) ? ntsc : whole;
  if (fits(nearest)) return nearest;
  if (fits(stated)) return stated;
  return measured.per_second >= 1 ? in_lowest_terms(1000 * measured.per_second, 1000)
                                  : in_lowest_terms(1000, 1000 / measured.per_second);
}

}  // namespace seamline::gst

#include "tools/steady/sensor_track.h"

#include <algorithm>
#include <utility>

#include "core/rig/pose.h"

namespace seamline::steady {
namespace {

/// Seconds between readings, past which some are missing.
constexpr double longest_interval = 0.25;

}  // namespace

void SensorTrack::add(double time, const Double3& value) {
  // Of two readings with one time, the first counts.
  if (time == last_time_) return;
  const double before = std::exchange(last_time_, time).value_or(time);
  const Double3 earlier = std::exchange(last_value_, value);
  const double from = std::max(before, start_);
  const double to = std::min(time, end_);
  if (to <= from || time - before > longest_interval) return;
  const auto last = static_cast<std::size_t>((to - start_) / step_);
  if (last >= steps_.size()) steps_.resize(last + 1);
  for (auto i = static_cast<std::size_t>((from - start_) / step_); i <= last; ++i) {
    const double edge = start_ + step_ * static_cast<double>(i);
    const double low = std::max(from, edge);
    const double high = std::max(low, std::min(to, edge + step_));
    const Double3 middle =
        earlier + (value - earlier) * (((low + high) / 2 - before) / (time - before));
    steps_[i].integral = steps_[i].integral + to_float(middle * (high - low));
    steps_[i].seconds += static_cast<float>(high - low);
  }
}

template <class Visit>
double SensorTrack::for_steps(double from, double to, const Visit& visit) const {
  double covered = 0;
  for (auto i = static_cast<std::size_t>(std::max((from - start_) / step_, 0.0)); i < steps_.size();
       ++i) {
    const double edge = start_ + step_ * static_cast<double>(i);
    if (edge >= to) break;
    const double seconds = std::min(to, edge + step_) - std::max(from, edge);
    if (steps_[i].seconds == 0 || seconds <= 0) continue;
    visit(to_double(steps_[i].integral) * (1.0 / steps_[i].seconds), seconds);
    covered += seconds;
  }
  return covered;
}

std::optional<Double3> SensorTrack::mean(double from, double to) const {
  Double3 sum{};
  const double covered = for_steps(
      from, to, [&](const Double3& value, double seconds) { sum = sum + value * seconds; });
  if (covered == 0 || 2 * covered < to - from) return std::nullopt;
  return sum * (1 / covered);
}

std::optional<kernels::Axes> SensorTrack::turn(double from, double to, const Double3& bias,
                                               double hand) const {
  const std::optional<Double3> usual = mean(from, to);
  if (!usual) return std::nullopt;
  kernels::Axes axes = turned_about({});
  const auto advance = [&](const Double3& rate, double seconds) {
    axes = to_world(axes, turned_about((rate - bias) * (hand * seconds)));
  };
  advance(*usual, to - from - for_steps(from, to, advance));
  return axes;
}

}  // namespace seamline::steady

// Wahba's problem, at each time offset d: the orthogonal A that minimises
//
//   sum |(p - mean p) - A (g(d) - mean g)|^2
//
// for the pictures' rates p between frames and the gyro's g over the same intervals. Taking the
// means out leaves the bias out, and it is found last.
#include "tools/steady/gyro_fit.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "tools/median.h"

namespace seamline::steady {
namespace {

using kernels::radians;
using Verdict = GyroFit::Verdict;

/// Fewer steps between frames could match by chance. More than the most only cost time.
constexpr std::size_t fewest_steps = 12;
constexpr std::size_t most_steps = 1500;
/// Radians a second, RMS, below which motion is lost in the noise of the pictures.
constexpr double least_motion = radians(1.5);
/// No camera's gyro is off by more.
constexpr double largest_bias = radians(5);
/// A simpler answer stands unless another leaves less than this share of its residual.
constexpr double clear_gain = 0.8;
/// The share of the motion's energy that a gyro of this camera may leave unexplained.
constexpr double largest_residual = 0.35;
/// A camera that steadies its picture leaves less than this share of the shake's energy.
constexpr double stabilised_shake = 0.15;
/// A step whose residual is this many times the median is the pictures' mistake.
constexpr double outlier_ratio = 5;

struct Step {
  const FramePose* from;
  const FramePose* to;
  double start;  ///< On the sensor's timeline.
  double end;
  Double3 rate;  ///< By the pictures, in the rig's axes.

  [[nodiscard]] double seconds() const { return end - start; }
  [[nodiscard]] std::optional<Double3> felt(const SensorTrack& gyro, double offset) const {
    return gyro.mean(start + offset, end + offset);
  }
};

/// Between measured frames. Of a long recording, short runs from start to end are kept.
std::vector<Step> steps_of(std::span<const FramePose> frames, const SensorTrack& gyro) {
  constexpr std::size_t run = 15;
  std::vector<Step> steps;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    const FramePose& from = frames[i - 1];
    const FramePose& to = frames[i];
    if (!from.measured || !to.measured || !from.sensor_time || !to.sensor_time) continue;
    Step step{&from, &to, *from.sensor_time, *to.sensor_time, {}};
    if (!step.felt(gyro, 0)) continue;
    step.rate = turn_of(to_local(from.axes, to.axes)) * (1 / step.seconds());
    steps.push_back(step);
  }
  const std::size_t stride = steps.size() / most_steps + 1;
  std::vector<Step> kept;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (i / run % stride == 0) kept.push_back(steps[i]);
  }
  return kept;
}

/// The means over the steps, about their own means, of |p|^2, |g|^2 and p g'.
struct Moments {
  Moments(std::span<const Step> steps, const SensorTrack& gyro, double offset) {
    std::vector<std::pair<Double3, Double3>> pairs;
    Double3 seen_sum{};
    Double3 felt_sum{};
    for (const Step& step : steps) {
      const auto felt = step.felt(gyro, offset);
      if (!felt) continue;
      pairs.emplace_back(step.rate, *felt);
      seen_sum = seen_sum + step.rate;
      felt_sum = felt_sum + *felt;
    }
    count = pairs.size();
    const double share = 1 / std::max(static_cast<double>(count), 1.0);
    for (const auto& [seen, felt] : pairs) {
      const Double3 p = seen - seen_sum * share;
      const Double3 g = felt - felt_sum * share;
      seen_energy += share * dot(p, p);
      felt_energy += share * dot(g, g);
      products = {products.x + p * (share * g.x), products.y + p * (share * g.y),
                  products.z + p * (share * g.z)};
    }
  }

  [[nodiscard]] double match(const Axes& a) const {
    return dot(a.x, products.x) + dot(a.y, products.y) + dot(a.z, products.z);
  }
  /// With a floor, so that answers which differ by less than the sensors can tell are equal.
  [[nodiscard]] double residual(const Axes& axes) const {
    constexpr double floor = 1e-4;
    return (1 + floor) * (seen_energy + felt_energy) - 2 * match(axes);
  }
  /// Gradient ascent, so a turn that the motion does not show stays as it was.
  [[nodiscard]] Axes refined(Axes a) const {
    constexpr int rounds = 40;
    for (int round = 0; round < rounds && match(a) > 0; ++round) {
      const Double3 torque =
          cross(a.x, products.x) + cross(a.y, products.y) + cross(a.z, products.z);
      a = to_world(turned_about(torque * (2 / (seen_energy + felt_energy))), a);
    }
    return a;
  }

  std::size_t count = 0;
  double seen_energy = 0;
  double felt_energy = 0;
  Axes products{};
};

/// The 48 ways to swap and negate the documented axes: the nearest first, and mirror images last.
std::vector<Axes> mountings(const Axes& documented) {
  const std::array<Double3, 6> ways{
      {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
  std::vector<Axes> all;
  for (const double hand : {1, -1}) {
    for (const double trace : {3, 1, 0, -1, -3}) {
      for (const Double3& x : ways) {
        for (const Double3& y : ways) {
          const Double3 z = cross(x, y) * hand;
          if (dot(x, y) == 0 && x.x + y.y + z.z == trace)
            all.push_back(to_world(documented, {x, y, z}));
        }
      }
    }
  }
  return all;
}

/// The first mounting that is about as good as any, and only if it must be, turned further.
Axes best_axes(const Moments& moments, std::span<const Axes> mountings) {
  std::vector<Axes> candidates(mountings.begin(), mountings.end());
  for (const Axes& mounting : mountings) candidates.push_back(moments.refined(mounting));
  double least = std::numeric_limits<double>::max();
  for (const Axes& axes : candidates) least = std::min(least, moments.residual(axes));
  return *std::ranges::find_if(
      candidates, [&](const Axes& axes) { return clear_gain * moments.residual(axes) <= least; });
}

double best_offset(std::span<const Step> steps, const SensorTrack& gyro,
                   std::span<const Axes> mountings) {
  // A steady rhythm matches again after each period, so a far offset must be twice as good.
  const auto cost = [&](double offset) {
    const Moments moments(steps, gyro, offset);
    if (2 * moments.count < steps.size() || moments.count < fewest_steps)
      return std::numeric_limits<double>::max();
    const Axes nearest =
        std::ranges::max(mountings, {}, [&](const Axes& axes) { return moments.match(axes); });
    return moments.residual(moments.refined(nearest)) * (1 + std::abs(offset) / largest_offset);
  };
  double best = 0;
  double least = cost(0);
  double reach = largest_offset;
  for (const double spacing : {4e-3, 2e-4}) {
    const double middle = best;
    const auto count = static_cast<int>(reach / spacing);
    for (int i = -count; i <= count; ++i) {
      if (const double found = cost(middle + i * spacing); found < least) {
        least = found;
        best = middle + i * spacing;
      }
    }
    reach = spacing;
  }
  return best;
}

/// Changes of rate leave deliberate turns out, which a steadied picture still follows. Medians
/// leave the pictures' mistakes out.
bool lacks_shake(std::span<const Step> steps, const SensorTrack& gyro) {
  std::vector<double> seen;
  std::vector<double> felt;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    if (steps[i].from != steps[i - 1].to) continue;
    const Double3 p = steps[i].rate - steps[i - 1].rate;
    const Double3 g =
        steps[i].felt(gyro, 0).value_or(Double3{}) - steps[i - 1].felt(gyro, 0).value_or(Double3{});
    seen.push_back(dot(p, p));
    felt.push_back(dot(g, g));
  }
  const double shake = median_of(felt);
  return shake > least_motion * least_motion && median_of(seen) < stabilised_shake * shake;
}

/// The rate by which the gyro is ahead of the pictures, in its own axes.
Double3 excess_of(const Step& step, const SensorTrack& gyro, const GyroFit& fit) {
  const auto turn = gyro_turn(*step.from, *step.to, gyro, fit);
  if (!turn) return {};
  return fit.axes.to_local(turn_of(*turn) * (1 / step.seconds()) - step.rate);
}

void drop_outliers(std::vector<Step>& steps, const SensorTrack& gyro, const GyroFit& fit) {
  const auto miss = [&](const Step& step) { return length(excess_of(step, gyro, fit)); };
  std::vector<double> misses(steps.size());
  std::ranges::transform(steps, misses.begin(), miss);
  const double most = std::max(outlier_ratio * median_of(misses), least_motion);
  std::erase_if(steps, [&](const Step& step) { return miss(step) > most; });
}

}  // namespace

std::optional<Axes> gyro_turn(const FramePose& from, const FramePose& to, const SensorTrack& gyro,
                              const GyroFit& fit) {
  if (!from.sensor_time || !to.sensor_time) return std::nullopt;
  // In a mirror, a turn goes the other way round.
  const bool mirrored = dot(cross(fit.axes.x, fit.axes.y), fit.axes.z) < 0;
  const auto turn = gyro.turn(*from.sensor_time + fit.offset, *to.sensor_time + fit.offset,
                              fit.bias, mirrored ? -1 : 1);
  if (!turn) return std::nullopt;
  return to_world(to_world(fit.axes, *turn), inverse(fit.axes));
}

GyroFit fit_gyro(std::span<const FramePose> frames, const SensorTrack& gyro,
                 const Axes& documented) {
  GyroFit fit{.axes = documented};
  std::vector<Step> steps = steps_of(frames, gyro);
  if (steps.size() < fewest_steps) return fit;
  if (lacks_shake(steps, gyro)) return {.verdict = Verdict::stabilised};

  if (Moments(steps, gyro, 0).felt_energy > least_motion * least_motion) {
    const std::vector<Axes> ways = mountings(documented);
    for (int round = 0; round < 2; ++round) {
      if (round > 0) drop_outliers(steps, gyro, fit);
      fit.offset = best_offset(steps, gyro, ways);
      fit.axes = best_axes(Moments(steps, gyro, fit.offset), ways);
    }
    fit.verdict = Verdict::agrees;
  } else {
    drop_outliers(steps, gyro, fit);
  }
  Double3 excess{};
  for (const Step& step : steps) excess = excess + excess_of(step, gyro, fit);
  fit.bias = excess * (1 / static_cast<double>(steps.size()));
  fit.knows_bias = true;

  const Moments moments(steps, gyro, fit.offset);
  const double allowed = largest_residual * moments.felt_energy +
                         (fit.verdict == Verdict::agrees ? 0 : 4 * least_motion * least_motion);
  if (moments.residual(fit.axes) > allowed || length(fit.bias) > largest_bias)
    return {.verdict = Verdict::disagrees};
  return fit;
}

}  // namespace seamline::steady

#include "core/stitch/motion/rotation_fit.h"

#include <algorithm>
#include <random>

namespace seamline {
namespace {

using kernels::Axes;
using kernels::Double3;

/// With half of the sightings wrong, 1 in 8 samples of three is right.
constexpr int samples = 32;
/// A turn that differs from the expected one must have this much more support. A hand that holds
/// the camera, or one camera of two that is knocked, then does not win by chance.
constexpr double incumbency = 1.4;
/// The tolerance, in median misses and in pixels. It is tight where it can be, to keep out what
/// moves slowly.
constexpr double median_misses = 5;
constexpr double least_tolerance = 0.15;

/// How a sighting misses after a small further turn.
struct LinearMiss {
  Double3 firm_slope;
  Double3 loose_slope;
  double firm;
  double loose;
  double weight;

  LinearMiss(const Sighting& sighting, const Axes& rotation) : weight(sighting.weight) {
    const Double3 turned = rotation.to_world(sighting.from);
    firm_slope = cross(turned, sighting.firm);
    loose_slope = cross(turned, sighting.loose);
    firm = dot(turned - sighting.to, sighting.firm);
    loose = dot(turned - sighting.to, sighting.loose);
  }
  [[nodiscard]] double square_after(const Double3& turn) const {
    const double across = firm + dot(firm_slope, turn);
    const double along = loose + dot(loose_slope, turn);
    return across * across + along * along;
  }
};

/// Weighted least squares for a small turn.
struct NormalEquations {
  Axes matrix{};
  Double3 right{};

  void add(const Double3& slope, double miss, double weight) {
    const Double3 weighted = slope * weight;
    matrix = {matrix.x + weighted * slope.x, matrix.y + weighted * slope.y,
              matrix.z + weighted * slope.z};
    right = right - weighted * miss;
  }
  void add(const LinearMiss& miss, double weight) {
    add(miss.firm_slope, miss.firm, weight);
    add(miss.loose_slope, miss.loose, weight);
  }
  /// Tikhonov's: a direction with under this share of the information keeps the turn `rest`.
  void lean_to(const Double3& rest, double share) {
    const double weight = share * (matrix.x.x + matrix.y.y + matrix.z.z) + 1e-30;
    for (const Double3& axis : {unturned.x, unturned.y, unturned.z})
      add(axis, -dot(rest, axis), weight);
  }
  [[nodiscard]] Axes inverse() const {
    const auto& [x, y, z] = matrix;
    const double scale = 1 / dot(x, cross(y, z));
    return {cross(y, z) * scale, cross(z, x) * scale, cross(x, y) * scale};
  }
  [[nodiscard]] Double3 solution() const { return inverse().to_local(right); }
};

Double3 best_sampled_turn(const std::vector<LinearMiss>& misses, double pixel,
                          const Double3& preferred) {
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): files must stitch the same every time.
  std::minstd_rand random;
  const auto score_of = [&](const Double3& turn) {
    double support = 0;
    for (const LinearMiss& miss : misses)
      support += miss.weight * std::max(1 - miss.square_after(turn) / (pixel * pixel), 0.0);
    return support;
  };
  std::vector<double> running_weights;
  running_weights.reserve(misses.size());
  double total = 0;
  for (const LinearMiss& miss : misses) running_weights.push_back(total += miss.weight);
  std::vector<std::pair<double, Double3>> scored{{score_of({}), {}}};
  // Where most agree, there is nothing else to find.
  for (int i = 0; i < samples && scored.back().first < 0.65 * total; ++i) {
    NormalEquations equations;
    for (int k = 0; k < 3; ++k) {
      const double drawn = total * static_cast<double>(random()) / std::minstd_rand::modulus;
      equations.add(
          misses[std::ranges::lower_bound(running_weights, drawn) - running_weights.begin()], 1);
    }
    equations.lean_to({}, 1e-4);
    const Double3 turn = equations.solution();
    scored.emplace_back(score_of(turn), turn);
  }
  const auto best = *std::ranges::max_element(scored, {}, &std::pair<double, Double3>::first);
  auto chosen = best;
  for (const auto& rival : scored) {
    const bool is_other = length(rival.second - best.second) > pixel;
    if (is_other && rival.first * incumbency > best.first &&
        length(rival.second - preferred) < length(chosen.second - preferred))
      chosen = rival;
  }
  return chosen.second;
}

}  // namespace

double Sighting::miss(const Axes& rotation) const {
  const Double3 off = rotation.to_world(from) - to;
  return std::sqrt(dot(off, firm) * dot(off, firm) + dot(off, loose) * dot(off, loose));
}

double support_for(std::span<const Sighting> sightings, const Axes& rotation, double tolerance) {
  double support = 0;
  for (const Sighting& sighting : sightings)
    support += sighting.miss(rotation) < tolerance ? sighting.weight : 0;
  return support;
}

RotationFit fit_rotation(std::span<const Sighting> sightings, const Axes& expected, double pixel,
                         const std::optional<Axes>& preferred) {
  RotationFit fit{expected, pixel};
  if (sightings.empty()) return fit;
  std::vector<LinearMiss> misses;
  misses.reserve(sightings.size());
  for (const Sighting& sighting : sightings) misses.emplace_back(sighting, expected);
  const Double3 to_preferred = turn_from(expected, preferred.value_or(expected));
  const Axes start =
      to_world(turned_about(best_sampled_turn(misses, pixel, to_preferred)), expected);
  for (std::size_t i = 0; i < misses.size(); ++i) misses[i] = {sightings[i], start};

  const Double3 rest = turn_from(start, expected);
  Double3 turn{};
  std::vector<double> squares;
  for (int round = 0; round < 4; ++round) {
    NormalEquations equations;
    double weighted_squares = 0;
    squares.clear();
    for (const LinearMiss& miss : misses) {
      const double square = miss.square_after(turn);
      const double inside = 1 - square / (fit.tolerance * fit.tolerance);
      if (inside <= 0) continue;
      const double weight = miss.weight * inside * inside;
      equations.add(miss, weight);
      squares.push_back(square);
      weighted_squares += weight * square;
    }
    fit.agreeing = static_cast<int>(squares.size());
    if (squares.empty()) return fit;
    equations.lean_to(rest, 1e-5);
    turn = equations.solution();
    const Axes covariance = equations.inverse();
    fit.uncertainty = std::sqrt((covariance.x.x + covariance.y.y + covariance.z.z) *
                                weighted_squares / fit.agreeing);
    const auto median = squares.begin() + fit.agreeing / 2;
    std::ranges::nth_element(squares, median);
    if (round > 0)
      fit.tolerance =
          std::clamp(median_misses * std::sqrt(*median), least_tolerance * pixel, pixel);
  }
  fit.rotation = renormalised(to_world(turned_about(turn), start));
  return fit;
}

}  // namespace seamline

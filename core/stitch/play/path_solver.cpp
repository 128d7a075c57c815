#include "core/stitch/play/path_solver.h"

#include <algorithm>
#include <array>

namespace seamline::play {
namespace {

constexpr double knot_seconds = 0.1;
constexpr int reweightings = 60;
/// A ball that is seen again within so many seconds went more or less straight there.
constexpr double bridged_seconds = 3;
/// The view opens on a game that is found within so many seconds, and not on an empty field.
constexpr double opening_seconds = 5;

struct AxisTuning {
  double dead_zone;   ///< Degrees, as is the next.
  double huber;       ///< Further misses count as their size, and not as its square.
  double stillness;   ///< Degree seconds.
  double smoothness;  ///< Seconds to the fourth.
  double limit;       ///< Degrees a second squared.
  double below = 1;   ///< How much more it costs to be under the shot than over it.
};

/// A symmetric positive definite matrix with five diagonals, solved by LDL^T.
class BandedSystem {
 public:
  explicit BandedSystem(std::size_t size) : rows_(size + 2), right_(size + 2) {}

  /// Adds weight * (terms . x[first...] - value)^2 to what is minimised.
  template <std::size_t n>
  void add(std::size_t first, const std::array<double, n>& terms, double weight, double value = 0) {
    for (std::size_t i = 0; i < n; ++i) {
      right_[first + i] += weight * terms[i] * value;
      for (std::size_t j = i; j < n; ++j) rows_[first + i][j - i] += weight * terms[i] * terms[j];
    }
  }

  std::vector<double> solve() && {
    const std::size_t size = rows_.size() - 2;
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 1; j < 3; ++j) {
        const double factor = rows_[i][j] / rows_[i][0];
        for (std::size_t k = j; k < 3; ++k) rows_[i + j][k - j] -= factor * rows_[i][k];
        right_[i + j] -= factor * right_[i];
      }
    }
    for (std::size_t i = size; i-- > 0;) {
      right_[i] =
          (right_[i] - rows_[i][1] * right_[i + 1] - rows_[i][2] * right_[i + 2]) / rows_[i][0];
    }
    right_.resize(size);
    return std::move(right_);
  }

 private:
  std::vector<std::array<double, 3>> rows_;  ///< From the diagonal to the right.
  std::vector<double> right_;
};

void smooth_axis(std::vector<Look>& looks, double Look::* axis, const AxisTuning& tuning) {
  constexpr double per_second = 1 / knot_seconds;
  constexpr double as_good_as_still = 0.02;  // Degrees a second.
  const std::size_t count = looks.size();
  std::vector<double> x(count);
  std::ranges::transform(looks, x.begin(), [&](const Look& look) { return look.*axis; });
  std::vector<double> stiffness(count, tuning.smoothness);
  std::vector<double> weights(count);
  for (int round = 0; round < reweightings; ++round) {
    BandedSystem system(count);
    for (std::size_t i = 0; i < count; ++i) {
      const double miss = x[i] - looks[i].*axis;
      const double size = std::max(std::abs(miss), 1e-9);
      const double pull = std::clamp(size - tuning.dead_zone, 0.0, tuning.huber) / size;
      const double wanted = round == 0 ? 1 : std::max(pull, 0.1) * (miss < 0 ? tuning.below : 1);
      double& weight = weights[i];
      weight = round == 0 ? wanted : std::sqrt(weight * wanted);
      system.add<1>(i, {1}, weight, looks[i].*axis);
      if (i + 1 < count && round > 0) {
        const double speed = std::abs(x[i + 1] - x[i]) * per_second;
        system.add<2>(i, {-per_second, per_second},
                      tuning.stillness / std::max(speed, as_good_as_still));
      }
      if (i + 2 < count) {
        constexpr double unit = per_second * per_second;
        const double acceleration = std::abs(x[i] - 2 * x[i + 1] + x[i + 2]) * unit;
        if (round > 0)
          stiffness[i] = std::max(stiffness[i] * acceleration / tuning.limit, tuning.smoothness);
        system.add<3>(i, {unit, -2 * unit, unit}, stiffness[i]);
      }
    }
    x = std::move(system).solve();
  }
  for (std::size_t i = 0; i < count; ++i) looks[i].*axis = x[i];
}

/// A play for each knot, in which what came later fills in where the ball was.
std::vector<Play> with_hindsight(std::span<const Play> found) {
  std::vector<Play> plays(found.begin(), found.end());
  const auto is_seen = [](const Play& play) { return play.certainty == 1; };
  for (auto gap = plays.begin(); gap != plays.end();) {
    gap = std::find_if_not(gap, plays.end(), is_seen);
    const auto next = std::find_if(gap, plays.end(), is_seen);
    if (next == plays.end()) break;
    const double lost = gap != plays.begin() ? gap[-1].seconds : -HUGE_VAL;
    for (; gap != next; ++gap) {
      const double ahead = next->seconds - gap->seconds;
      const double share = 1 - ahead / std::min(next->seconds - lost, bridged_seconds);
      if (share <= 0) continue;
      const double certainty = std::lerp(gap->certainty, 1, share);
      gap->ball = mix(gap->ball, next->ball, share / certainty);
      gap->certainty = certainty;
    }
  }
  const auto game =
      std::ranges::find_if(plays, [](const Play& play) { return play.activity > 0.95; });
  if (game != plays.end() && game->seconds - plays[0].seconds < opening_seconds) {
    for (Play& play : std::span(plays.begin(), game)) {
      play.activity = 1;
      play.players = game->players;
      play.metre = game->metre;
    }
  }
  std::vector<Play> knots;
  // The last frames have no play yet, and the view must not stop dead before them.
  const double length = plays.back().seconds - plays[0].seconds + 3 * knot_seconds;
  for (auto play = plays.begin(); knots.size() * knot_seconds < length;) {
    const double seconds = plays[0].seconds + knots.size() * knot_seconds;
    play =
        std::find_if(play, plays.end(), [&](const Play& each) { return each.seconds >= seconds; });
    knots.push_back(play != plays.end() ? *play : plays.back());
    knots.back().seconds = seconds;
  }
  return knots;
}

}  // namespace

CameraPath solve_path(std::span<const Play> plays, const Style& style, ViewBounds& bounds) {
  const std::vector<Play> knots = with_hindsight(plays);
  std::vector<Look> looks;
  for (const Play& play : knots) {
    Look look = bounds.nearest_to(shot_of(play, style));
    if (!looks.empty()) look.yaw = looks.back().yaw + turn(looks.back().yaw, look.yaw);
    looks.push_back(look);
  }
  const double calm = 1 / style.agility();
  // The curves between the knots accelerate by up to a third more than the knots do.
  const double limit = 0.75 * usual_acceleration * style.agility();
  smooth_axis(looks, &Look::yaw, {3, 12, 1.5 * calm, 0.5 * calm, limit});
  smooth_axis(looks, &Look::pitch, {1.5, 8, 1.5 * calm, 0.5 * calm, limit / 2});
  // The zoom makes up for what the pan and the tilt have let go.
  for (std::size_t i = 0; i < looks.size(); ++i) {
    Look& look = looks[i];
    look.fov = std::max(look.fov,
                        std::min(fov_to_hold(knots[i], look, bounds.shape()), style.widest_fov()));
  }
  smooth_axis(looks, &Look::fov, {1, 20, 4 * calm, 1.5 * calm, limit / 2, 6});
  // What would show black is moved inside, and the kinks of that are rounded off.
  for (Look& look : looks) look = bounds.nearest_to(look);
  for (const auto axis : {&Look::yaw, &Look::pitch, &Look::fov})
    smooth_axis(looks, axis, {0, 90, 0, 0.002, limit});

  for (Look& look : looks) look.fov = std::max(look.fov, 1.0);

  std::vector<double> times(knots.size());
  std::ranges::transform(knots, times.begin(), &Play::seconds);
  return {std::move(times), looks};
}

}  // namespace seamline::play

#include "tools/follow/match.h"

#include <algorithm>
#include <random>

namespace seamline::match {
namespace {

constexpr double tick = 1.0 / frame_rate;

double norm(const Double2& v) { return std::hypot(v.x, v.y); }
Double2 at_most(const Double2& v, double most) { return v * (most / std::max(norm(v), most)); }

class Simulation {
 public:
  Simulation(unsigned seed, int team_size, Double2 half) : random_(seed), half_(half) {
    for (int i = 0; i < 2 * team_size; ++i) {
      const int number = i % team_size;
      const double side = i < team_size ? -1 : 1;
      const int line = (number - 1) % 3;
      const Double2 post = number == 0 ? Double2{0.92 * side, 0}
                                       : Double2{side * (0.33 - 0.25 * line),
                                                 1.3 * (number - 0.5) / (team_size - 1) - 0.65};
      posts_.push_back({post.x * half.x, post.y * half.y});
      people_.push_back({posts_.back(), i < team_size ? Kit::home : Kit::away});
    }
    velocities_.resize(people_.size());
    holder_ = team_size / 2;
    pass();
  }

  Moment step() {
    now_ += tick;
    const double flown = std::min((now_ - kicked_at_) / flight_, 1.0);
    if (flown < 1) {
      ball_ = from_ + (to_ - from_) * (flown * (1.3 - 0.3 * flown));
    } else {
      const Double2 feet = people_[holder_].place + at_most(velocities_[holder_] * 0.25, 0.9);
      ball_ = ball_ + at_most(feet - ball_, 7 * tick);
    }
    for (int i = 0; i < std::ssize(people_); ++i) run(i, flown < 1);
    Moment moment{people_, {{ball_.x, ball_.y, 0.11 + 4 * rise_ * flown * (1 - flown)}}};
    if (now_ > kicked_at_ + flight_ + dribble_) pass();
    return moment;
  }

 private:
  /// The standard's distributions differ between libraries.
  double chance() { return static_cast<double>(random_()) / std::mt19937::max(); }
  [[nodiscard]] double forwards() const { return people_[holder_].kit == Kit::home ? 1 : -1; }

  void run(int i, bool ball_is_loose) {
    Double2& place = people_[i].place;
    const bool keeps_goal = std::abs(posts_[i].x) > 0.9 * half_.x;
    Double2 goal = posts_[i] + Double2{ball_.x * 0.6, ball_.y * 0.3} * (keeps_goal ? 0.1 : 1) +
                   Double2{std::sin(0.4 * now_ + i), std::cos(0.3 * now_ + 2 * i)} * 2.5;
    if (!keeps_goal && people_[i].kit != people_[holder_].kit && norm(to_ - place) < 0.2 * half_.x)
      goal = ball_ + Double2{1.5 * forwards(), std::sin(i)};
    if (i == holder_) goal = ball_is_loose ? to_ : Double2{0.9 * half_.x * forwards(), place.y};
    velocities_[i] = velocities_[i] + at_most(at_most(goal - place, 6) - velocities_[i], 4 * tick);
    place = place + velocities_[i] * tick;
  }

  void pass() {
    const bool is_lost = chance() < 0.15 || ball_.x * forwards() > 0.7 * half_.x;
    const Kit team = (people_[holder_].kit == Kit::home) != is_lost ? Kit::home : Kit::away;
    double best = -HUGE_VAL;
    const int passer = holder_;
    for (int i = 0; i < std::ssize(people_); ++i) {
      const Double2 way = people_[i].place - ball_;
      const double appeal =
          (team == Kit::home ? 0.6 : -0.6) * way.x - std::abs(norm(way) - 14) + 25 * chance();
      if (i == passer || people_[i].kit != team || appeal < best) continue;
      best = appeal;
      holder_ = i;
    }
    from_ = ball_;
    to_ = people_[holder_].place + velocities_[holder_] * 0.5;
    kicked_at_ = now_;
    flight_ = 0.4 + norm(to_ - from_) / 16;
    rise_ = norm(to_ - from_) > 22 ? 9.81 * flight_ * flight_ / 8 : 0;
    dribble_ = 0.5 + 2.5 * chance();
  }

  std::mt19937 random_;
  Double2 half_;
  std::vector<Person> people_;
  std::vector<Double2> posts_;
  std::vector<Double2> velocities_;
  int holder_ = 0;
  Double2 ball_{}, from_{}, to_{};
  double now_ = 0, kicked_at_ = 0, flight_ = 0, dribble_ = 0;  ///< Seconds.
  double rise_ = 0;
};

}  // namespace

Match simulated_match(double seconds, unsigned seed, int team_size, Double2 half) {
  Simulation simulation(seed, team_size, half);
  Match match(std::lround(seconds * frame_rate));
  std::ranges::generate(match, [&] { return simulation.step(); });
  return match;
}

Match with_distractions(Match match) {
  const Match other = simulated_match(1.0 * match.size() / frame_rate, 99, 6, {22, 14});
  const auto behind_goal = [](double x, double y) { return Double2{half_pitch.x + 21 + y, x}; };
  const double touchline = -half_pitch.y;
  double linesman = 0;
  for (std::size_t i = 0; i < match.size(); ++i) {
    const double now = i * tick;
    auto& [people, balls, in_play] = match[i];
    linesman += std::clamp(std::min(balls[0].x - 8, 0.0) - linesman, -5.0, 5.0) * tick;
    people.push_back({{std::max(linesman, -half_pitch.x), touchline - 1}, Kit::official});
    people.push_back({{std::fmod(1.4 * now + 20, 80) - 40, touchline - 3}, Kit::bystander});
    // Two substitutes pass it to and fro for 8 seconds in every 20.
    const double swing = std::cos(kernels::pi / 2 * std::min(std::fmod(now, 20), 8.0));
    balls.push_back({22 + 5 * swing, touchline - 2, 0.11});
    for (const double x : {16.5, 27.5})
      people.push_back({{x, touchline - 2 + 0.3 * std::sin(now)}, Kit::bystander});
    for (const auto& [place, kit] : other[i].people)
      people.push_back({behind_goal(place.x, place.y), kit});
    const Double2 ball = behind_goal(other[i].balls[0].x, other[i].balls[0].y);
    balls.push_back({ball.x, ball.y, other[i].balls[0].z});
  }
  return match;
}

}  // namespace seamline::match

#include "core/stitch/play/play_tracker.h"

#include <algorithm>

namespace seamline::play {
namespace {

using kernels::Double2;

constexpr TrackTuning people_tuning{
    .position_time = 0.12, .rate_time = 0.4, .gate_sizes = 0.6, .first_speed = 4, .patience = 0.6};
/// A shot covers 130 of the ball's own widths in a second.
constexpr TrackTuning ball_tuning{.position_time = 0.03,
                                  .rate_time = 0.08,
                                  .gate_sizes = 1.5,
                                  .first_speed = 110,
                                  .patience = 0.4};

/// Cells of height at which a blob is surely a person, and well measured.
constexpr double clear_cells = 40;
/// Metres a second at which a person counts fully. Those near the ball run, and the rest walk.
constexpr double running_speed = 4.5;
/// How many undetected people a detected one is worth, and for how many seconds.
constexpr double detected_weight = 3;
constexpr double detection_lasts = 1;
/// Metres: the mean shift's kernel.
constexpr double play_radius = 18;
/// Metres at which, with no field, a runner counts half: the rig was put up beside its own game.
constexpr double own_game_distance = 45;
/// The sum of the weights, as of one person who jogs, below which the field counts as empty after
/// so many seconds.
constexpr double least_play = 0.15;
constexpr double empty_after = 5;
/// It takes this much, over about so many seconds, for an empty field to count as a game.
constexpr double opening_play = 0.5;
constexpr double busyness_time = 1;
/// Seconds.
constexpr double players_time = 0.5;
constexpr double activity_time = 0.4;
constexpr double certainty_time = 4;
/// The game may go on with another ball.
constexpr double out_of_play_time = 1;
/// Metres a second at which a ball that is not seen may get away.
constexpr double hidden_speed = 12;
/// The factor on that where no field keeps other balls out.
constexpr double no_field_caution = 0.4;
/// Metres that a ball must have come to be more than a flicker.
constexpr double least_travel = 1.2;
/// A share of the runners' density at its peak.
constexpr double least_company = 0.3;
/// A long ball is given this long to land.
constexpr double lonely_seconds = 1.5;
constexpr double least_appeal = 0.25;

double squared(double value) { return value * value; }

double kernel(const Double2& a, const Double2& b) {
  return std::exp(-(squared(a.x - b.x) + squared(a.y - b.y)) / (2 * squared(play_radius)));
}

Bearing foot_of(const Track& track) {
  return {track.at.yaw, track.at.pitch - track.last.height / 2};
}

}  // namespace

PlayTracker::PlayTracker(const std::vector<Bearing>& field, const Bearing& middle, double cell)
    : cell_(cell),
      area_(field),
      people_(people_tuning),
      balls_(ball_tuning),
      play_{.ball = middle,
            .players = middle,
            .metre = ground_.metre_at(middle.pitch),
            .middle = middle} {}

const Play& PlayTracker::update(double seconds, std::span<const Blob> blobs,
                                std::span<const Detection> detections) {
  const double elapsed = has_begun_ ? seconds - play_.seconds : 0;
  has_begun_ = true;
  play_.seconds = seconds;
  if (elapsed <= 0) return play_;
  learn_scale(blobs);
  sightings_.sort(blobs, detections, ground_, cell_);
  people_.update(sightings_.people, elapsed);
  balls_.update(sightings_.balls, elapsed);
  weigh_runners();
  find_players(elapsed);
  find_ball(elapsed);
  return play_;
}

void PlayTracker::learn_scale(std::span<const Blob> blobs) {
  for (const Blob& blob : blobs) {
    const bool is_upright =
        blob.height > 6 * cell_ && blob.height > 1.8 * blob.width && blob.height < 6 * blob.width;
    if (is_upright && area_.weight_at({blob.yaw, blob.foot()}) > 0.5)
      ground_.learn_from(blob, squared(std::min(blob.height / (clear_cells * cell_), 1.0)));
  }
}

void PlayTracker::weigh_runners() {
  runners_.clear();
  for (const Track& track : people_.all()) {
    const Bearing foot = foot_of(track);
    // Far movement towards the rig is foreshortened by more than this, but it is noisy too.
    const double depth = std::min(1 / std::sin(kernels::radians(std::max(-foot.pitch, 1.0))), 2.0);
    const double speed =
        std::hypot(track.rate.yaw, depth * track.rate.pitch) / ground_.metre_at(foot.pitch);
    // A branch in the wind is as quick as a player, and gets nowhere.
    const double travel = degrees_between(track.origin, track.at) / track.last.height;
    const double running = squared(std::min(speed / running_speed, 1.0)) *
                           std::clamp(2 * travel - 1, 0.0, 1.0) * std::min(track.age / 0.5, 1.0);
    const bool is_detected = track.undetected < detection_lasts;
    double weight =
        (is_detected ? detected_weight * (running + 0.05) : running) * area_.weight_at(foot);
    if (!area_.is_given())
      weight /= 1 + squared(ground_.distance_at(foot.pitch) / own_game_distance);
    if (weight > 0) runners_.push_back({foot, ground_.place_of(foot), running, weight});
  }
}

double PlayTracker::density_at(const Double2& place) const {
  double sum = 0;
  for (const Runner& runner : runners_) sum += runner.weight * kernel(runner.place, place);
  return sum;
}

void PlayTracker::find_players(double elapsed) {
  // Another group takes over only if it is clearly the busier.
  double density = 1.3 * density_at(mode_);
  for (const Runner& runner : runners_) {
    if (runner.running < 0.2) continue;
    if (const double own = density_at(runner.place); own > density) {
      density = own;
      mode_ = runner.place;
    }
  }
  double total = 0;
  double squares = 0;
  Double2 place{};
  Bearing mean{};  // Of 1 / pitch, which grows as the distance does.
  for (const Runner& runner : runners_) {
    const double share = kernel(runner.place, mode_);
    area_.learn(runner.foot, runner.running * elapsed, share);
    const double weight = runner.weight * share;
    const double yaw = turn(play_.players.yaw, runner.foot.yaw);
    total += weight;
    place = place + runner.place * weight;
    mean = {mean.yaw + yaw * weight, mean.pitch + weight / std::min(runner.foot.pitch, -2.0)};
    squares += yaw * yaw * weight;
  }
  const double busyness = std::min(total, 1.0) + (hidden_seconds_ == 0 ? 1 : 0);
  busyness_ += (busyness - busyness_) * filter_rate(elapsed, busyness_time);
  const bool is_busy =
      idle_seconds_ < empty_after ? busyness > least_play : busyness_ > opening_play;
  idle_seconds_ = is_busy ? 0 : idle_seconds_ + elapsed;
  const bool is_first = play_.activity < 0.01;
  play_.activity += ((idle_seconds_ < empty_after ? 1 : 0) - play_.activity) *
                    filter_rate(elapsed, activity_time);
  if (total < least_play / 10) return;
  mode_ = place * (1 / total);
  // A few who stroll move it slowly.
  const double rate = is_first ? 1 : filter_rate(elapsed * std::min(total, 1.0), players_time);
  play_.players =
      mix(play_.players, {play_.players.yaw + mean.yaw / total, total / mean.pitch}, rate);
  const double spread = std::sqrt(std::max(squares / total - squared(mean.yaw / total), 0.0));
  spread_ += (spread - spread_) * rate;
  play_.metre = ground_.metre_at(play_.players.pitch);
}

/// From 0 to 1: how far this is a place for the game's ball. With no field, players must be near.
double PlayTracker::standing_at(const Track& ball) const {
  const double inside = area_.weight_at(ball.at);
  if (area_.is_given() || inside == 0) return inside;
  const double busiest = density_at(mode_);
  if (ball.last.is_detected && busiest < least_play) return inside;
  const double company = density_at(ground_.place_of(ball.at)) / std::max(busiest, least_play);
  return inside * std::clamp((company - least_company) / least_company, 0.0, 1.0);
}

/// From 0 to 1, or more if it is detected.
double PlayTracker::appeal_of(const Track& ball) const {
  const double metre = std::max(ground_.metre_at(ball.at.pitch), play_.metre / 2);
  const double moving =
      std::min(degrees_between(ball.origin, ball.at) / metre / least_travel, 1.0) *
      std::clamp((ball.sightings - 2) / 3.0, 0.0, 1.0);
  // What goes at a walk is more often a piece of a person, unless it is where the ball was.
  // Its mean speed counts too, since such a piece leaps as it changes shape.
  const double way =
      std::hypot(turn(ball.origin.yaw, ball.at.yaw), 2 * (ball.at.pitch - ball.origin.pitch));
  const double speed =
      std::min(std::hypot(ball.rate.yaw, 2 * ball.rate.pitch), way / std::max(ball.age, 0.01)) /
      metre;
  const double kicked = squared(std::min(speed / running_speed, 1.0));
  const double escape = hidden_speed * kicked * (area_.is_given() ? 1 : no_field_caution);
  const double reach = (3 + escape * hidden_seconds_) * std::sqrt(metre * play_.metre);
  const double near_last = 1 / (1 + squared(degrees_between(play_.ball, ball.at) / reach));
  const double near_players =
      1 / (1 + squared(turn(play_.players.yaw, ball.at.yaw) / (2 * spread_ + 25 * play_.metre)));
  if (ball.undetected < detection_lasts)
    return detected_weight * ball.standing * (0.3 + 0.7 * moving);
  // One that keeps on flying wins in the end, wherever the last one was, if it is known to be on
  // the field.
  const double proven = area_.is_given() ? std::min(ball.sightings / 25.0, 1.0) : 0;
  return squared(moving) * ball.standing * std::max(near_last, 0.6 * proven * kicked) *
         near_players;
}

void PlayTracker::find_ball(double elapsed) {
  hidden_seconds_ += elapsed;
  const Track* best = nullptr;
  double most = least_appeal;
  for (Track& ball : balls_.all()) {
    if (ball.unseen > 0) continue;
    if (ball.sightings > 5 && ball.number != ball_number_ &&
        degrees_between({}, ball.rate) > ground_.metre_at(ball.at.pitch))
      area_.learn(ball.at, elapsed, squared(kernel(ground_.place_of(ball.at), mode_)));
    // In the air it is seen against what lies beyond the field, so where it came from counts.
    const bool goes_on =
        ball.sightings == 1 && hidden_seconds_ < 1.5 &&
        degrees_between(play_.ball, ball.at) < (3 + 6 * hidden_seconds_) * play_.metre;
    ball.standing = std::max(ball.standing, goes_on ? 0.8 : standing_at(ball));
    const double appeal = appeal_of(ball) * (ball.number == ball_number_ ? 1.5 : 1);
    if (appeal <= most) continue;
    most = appeal;
    best = &ball;
  }
  if (best == nullptr) {
    follow_hidden_ball(elapsed);
    return;
  }
  ball_number_ = best->number;
  holder_number_ = 0;
  hidden_seconds_ = 0;
  play_.ball = best->at;
  play_.ball_rate = best->rate;
  play_.certainty = 1;
}

void PlayTracker::follow_hidden_ball(double elapsed) {
  const bool is_out = area_.is_out_of_play(play_.ball);
  play_.certainty *= std::exp(-elapsed / (is_out ? out_of_play_time : certainty_time));
  if (is_out) play_.ball_rate = {};
  // With no field, one that has vanished far from everyone who runs was a part of a passer-by.
  const double company = density_at(ground_.place_of(play_.ball));
  if (!area_.is_given() && hidden_seconds_ > lonely_seconds &&
      company < least_company * density_at(mode_)) {
    play_.ball = play_.players;
    play_.ball_rate = {};
    holder_number_ = 0;
    return;
  }
  // While its track goes on, it may only be passing behind someone.
  const Track* own = balls_.find(ball_number_);
  if (own == nullptr && people_.find(holder_number_) == nullptr) {
    double least = 3 * ground_.metre_at(play_.ball.pitch);
    for (const Track& person : people_.all()) {
      const double distance = degrees_between(foot_of(person), play_.ball);
      if (distance >= least || area_.weight_at(foot_of(person)) < 0.5) continue;
      least = distance;
      holder_number_ = person.number;
    }
  }
  if (const Track* holder = people_.find(holder_number_)) {
    play_.ball = foot_of(*holder);
    play_.ball_rate = holder->rate;
    return;
  }
  // It rolls on, but a fall soon ends.
  const double kept = 1 - filter_rate(elapsed, ball_tuning.patience);
  play_.ball_rate = {play_.ball_rate.yaw * kept, play_.ball_rate.pitch * std::pow(kept, 4)};
  play_.ball = {play_.ball.yaw + play_.ball_rate.yaw * elapsed,
                play_.ball.pitch + play_.ball_rate.pitch * elapsed};
}

}  // namespace seamline::play

#include "core/stitch/play/director.h"

#include <algorithm>

namespace seamline::play {
namespace {

/// Seconds by which the aim is ahead of the ball, which makes up for the servo's lag, and the most
/// that this may be as a share of the field of view.
constexpr double lead_time = 0.9;
constexpr double most_lead = 0.35;
/// Seconds ahead for which the zoom makes room, when a long ball outruns the pan.
constexpr double zoom_lead_time = 0.5;
/// Shares of the field of view.
constexpr double pan_dead_zone = 0.08;
constexpr double tilt_dead_zone = 0.035;
constexpr double zoom_dead_zone = 0.06;
/// The servos' natural frequencies, in radians a second.
constexpr double pan_frequency = 1.7;
constexpr double tilt_frequency = 1.4;
constexpr double zoom_frequency = 2;
/// Seconds. The view widens at once, and closes in again at leisure, unless the game has only
/// just been found.
constexpr double closing_time = 2;
constexpr double ball_rate_time = 0.3;
constexpr double acceleration_time = 0.1;
/// Seconds to ease back in after an operator, during which the accelerations rise from 0.
constexpr double easing_time = 1.5;
constexpr double longest_step = 0.02;

double dragged(double aim, double wanted, double slack) {
  return std::clamp(aim, wanted - slack, wanted + slack);
}

}  // namespace

void Director::Servo::step(double aim, double frequency, double limit, double elapsed) {
  const double error = aim - at;
  // No faster than it can stop from.
  const double speed =
      std::min(frequency / 2 * std::abs(error), std::sqrt(limit * std::abs(error)));
  const double wanted = 2 * frequency * (std::copysign(speed, error) - rate);
  acceleration +=
      (std::clamp(wanted, -limit, limit) - acceleration) * filter_rate(elapsed, acceleration_time);
  rate += acceleration * elapsed;
  at += rate * elapsed;
  // At rest the view keeps its tiles, and is not resampled anew.
  if (std::abs(error) < 0.02 && std::abs(rate) < 0.02) rate = acceleration = 0;
}

void Director::rest_at(const Look& look) {
  has_look_ = true;
  aim_ = look;
  pan_ = {look.yaw};
  tilt_ = {std::remainder(look.pitch, 360)};
  roll_ = {std::remainder(look.roll, 360)};
  zoom_ = {look.fov};
}

void Director::hold(const Look& look, double until) {
  rest_at(look);
  held_until_ = until;
}

Look Director::direct(const Play& play, double seconds, const Style& style, ViewBounds& bounds) {
  const double elapsed = std::clamp(seconds - seconds_.value_or(seconds), 0.0, 1.0);
  seconds_ = seconds;
  Look shot = shot_of(play, style);
  if (!has_look_) rest_at(bounds.nearest_to(shot));
  if (!is_held(seconds)) {
    ball_rate_ +=
        (play.ball_rate.yaw * play.certainty - ball_rate_) * filter_rate(elapsed, ball_rate_time);
    shot.yaw = pan_.at + turn(pan_.at, shot.yaw) +
               dragged(ball_rate_ * lead_time, 0, most_lead * shot.fov);
    const double to_hold = fov_to_hold(
        play, {pan_.at - (ball_rate_ - pan_.rate) * zoom_lead_time, tilt_.at}, bounds.shape());
    const double fov = std::max(shot.fov, std::min(to_hold, style.widest_fov()));
    const double slack = 1 / std::sqrt(style.agility());
    const double closed = std::min(aim_.fov, fov * (1 + zoom_dead_zone));
    const bool is_opening = play.activity < 0.999;
    aim_ = {dragged(aim_.yaw, shot.yaw, pan_dead_zone * slack * shot.fov),
            dragged(aim_.pitch, shot.pitch, tilt_dead_zone * slack * shot.fov), 0,
            std::max(fov, std::lerp(aim_.fov, closed,
                                    is_opening ? 1 : filter_rate(elapsed, closing_time)))};
    const Look aim = bounds.nearest_to(aim_);

    const double quickness = std::sqrt(style.agility());
    const double limit =
        usual_acceleration * style.agility() * std::min((seconds - held_until_) / easing_time, 1.0);
    const double from_fov = zoom_.at;
    const int steps = static_cast<int>(std::ceil(elapsed / longest_step));
    for (int i = 0; i < steps; ++i) {
      pan_.step(aim.yaw, pan_frequency * quickness, limit, elapsed / steps);
      tilt_.step(aim.pitch, tilt_frequency * quickness, limit / 2, elapsed / steps);
      roll_.step(0, tilt_frequency, limit, elapsed / steps);
      zoom_.step(aim.fov, zoom_frequency * quickness, limit, elapsed / steps);
      zoom_.at =
          std::clamp(zoom_.at, std::min(aim.fov, 1.0), std::max(from_fov, ViewBounds::widest));
    }
  }
  return look();
}

}  // namespace seamline::play

#include "core/stitch/play/shot.h"

#include <algorithm>

namespace seamline::play {
namespace {

/// Metres across the picture: the player on the ball, and those whom a pass could reach.
constexpr double shot_metres = 33;
/// Degrees.
constexpr double narrowest_shot = 38;
constexpr double widest_shot = 52;
constexpr double widest_to_hold = 85;
constexpr double empty_field_fov = 100;
/// The view is wider by this share when the ball is lost.
constexpr double doubt_widening = 0.15;
/// The ball's share of the aim. The players have the rest, and more of the tilt, so that the view
/// does not nod after each high ball.
constexpr double ball_share_of_pan = 0.85;
constexpr double ball_share_of_tilt = 0.55;
/// Metres above the ground.
constexpr double aim_height = 1;
/// The ball is well inside within this share of the way from the middle to the edge.
constexpr double safe_area = 0.75;

}  // namespace

double Style::widest_fov() const { return widest_to_hold * std::sqrt(width()); }

Look shot_of(const Play& play, const Style& style) {
  const Bearing aim{mix(play.players, play.ball, ball_share_of_pan * play.certainty).yaw,
                    mix(play.players, play.ball, ball_share_of_tilt * play.certainty).pitch +
                        aim_height * play.metre};
  const double fov = std::clamp(shot_metres * play.metre, narrowest_shot, widest_shot) *
                     (1 + doubt_widening * (1 - play.certainty)) * style.width();
  const double activity = std::clamp(1.2 * play.activity - 0.1, 0.0, 1.0);
  const Bearing at = mix(play.middle, aim, activity);
  return {at.yaw, at.pitch, 0,
          std::lerp(empty_field_fov, std::min(fov, style.widest_fov()), activity)};
}

double fov_to_hold(const Play& play, const Look& look, double shape) {
  const double across = std::abs(turn(look.yaw, play.ball.yaw));
  const double down = std::abs(play.ball.pitch - look.pitch) / shape;
  return 2 * std::max(across, down) / safe_area * play.certainty;
}

}  // namespace seamline::play

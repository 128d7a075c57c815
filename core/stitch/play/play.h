#pragma once

#include <cmath>

#include "seamline/rig.h"

namespace seamline::play {

/// Where the play is at one time. Angles are degrees.
struct Play {
  double seconds = 0;
  Bearing ball;          ///< Where it is, or is thought to be.
  Bearing ball_rate;     ///< In a second.
  double certainty = 0;  ///< Of the ball: 1 while it is seen, and fading to 0 after that.
  Bearing players;       ///< The middle of those who run.
  double metre = 0;      ///< The angle that a metre spans there.
  double activity = 0;   ///< From 0 for an empty field to 1 for a game.
  Bearing middle;        ///< Of the field.
};

/// Calls visit(name, number) for each of a play's numbers.
template <class Visit>
void for_each_number(Play& play, Visit visit) {
  visit("time", play.seconds);
  visit("ball-yaw", play.ball.yaw);
  visit("ball-pitch", play.ball.pitch);
  visit("ball-yaw-rate", play.ball_rate.yaw);
  visit("ball-pitch-rate", play.ball_rate.pitch);
  visit("certainty", play.certainty);
  visit("players-yaw", play.players.yaw);
  visit("players-pitch", play.players.pitch);
  visit("metre", play.metre);
  visit("activity", play.activity);
  visit("field-yaw", play.middle.yaw);
  visit("field-pitch", play.middle.pitch);
}

/// The turn from one yaw to another, the short way round.
inline double turn(double from, double to) { return std::remainder(to - from, 360); }

inline Bearing mix(const Bearing& from, const Bearing& to, double share) {
  return {from.yaw + turn(from.yaw, to.yaw) * share, from.pitch + (to.pitch - from.pitch) * share};
}

/// For bearings near the horizon and each other.
inline double degrees_between(const Bearing& a, const Bearing& b) {
  const double across = turn(a.yaw, b.yaw);
  return std::sqrt(across * across + (a.pitch - b.pitch) * (a.pitch - b.pitch));
}

/// The share of a change that an exponential filter takes in a step.
inline double filter_rate(double elapsed, double time_constant) {
  return -std::expm1(-elapsed / time_constant);
}

}  // namespace seamline::play

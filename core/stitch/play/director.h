#pragma once

#include <optional>

#include "core/stitch/play/shot.h"
#include "core/stitch/play/view_bounds.h"

namespace seamline::play {

/// Moves a live view after the play, as a camera operator does.
///
/// Each axis has an aim that the shot drags along only once it is a dead zone away (backlash), so
/// the view rests while it can and cannot hunt. A critically damped servo, whose acceleration is
/// bounded and smoothed, brings the view to that aim.
class Director {
 public:
  /// The look for a frame of this time.
  Look direct(const Play& play, double seconds, const Style& style, ViewBounds& bounds);

  /// Holds this look until a time, and then eases back to the play.
  void hold(const Look& look, double until);
  /// Goes on from this look, with no speed.
  void rest_at(const Look& look);
  [[nodiscard]] Look look() const {
    return {std::remainder(pan_.at, 360), tilt_.at, roll_.at, zoom_.at};
  }
  [[nodiscard]] bool is_held(double seconds) const { return seconds < held_until_; }

 private:
  struct Servo {
    double at = 0;
    double rate = 0;
    double acceleration = 0;

    void step(double aim, double frequency, double limit, double elapsed);
  };

  std::optional<double> seconds_;
  bool has_look_ = false;
  double held_until_ = -HUGE_VAL;
  Look aim_;
  Servo pan_, tilt_, roll_, zoom_;
  double ball_rate_ = 0;  ///< Smoothed, in yaw.
};

}  // namespace seamline::play

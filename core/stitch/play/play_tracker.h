#pragma once

#include "core/stitch/play/play_area.h"
#include "core/stitch/play/sightings.h"

namespace seamline::play {

/// From what moves in each frame to where the play is.
///
/// The players' middle is the mode of those who run, by mean shift on the ground. The ball is the
/// small thing that has travelled, began on the field, and is where the last one could have got to.
/// When it is hidden, it is taken to be with the player at whom it vanished.
class PlayTracker {
 public:
  /// `cell` is the degrees that blobs are measured in. `field` may be empty.
  PlayTracker(const std::vector<Bearing>& field, const Bearing& middle, double cell);

  /// Times must rise.
  const Play& update(double seconds, std::span<const Blob> blobs,
                     std::span<const Detection> detections);
  [[nodiscard]] const Play& play() const { return play_; }

 private:
  struct Runner {
    Bearing foot;
    kernels::Double2 place;
    double running;  ///< From 0 to 1.
    double weight;
  };

  void learn_scale(std::span<const Blob> blobs);
  void weigh_runners();
  [[nodiscard]] double density_at(const kernels::Double2& place) const;
  void find_players(double elapsed);
  [[nodiscard]] double standing_at(const Track& ball) const;
  [[nodiscard]] double appeal_of(const Track& ball) const;
  void find_ball(double elapsed);
  void follow_hidden_ball(double elapsed);

  double cell_;
  GroundScale ground_;
  PlayArea area_;
  Sightings sightings_;
  Tracks people_;
  Tracks balls_;
  std::vector<Runner> runners_;
  Play play_;
  bool has_begun_ = false;
  kernels::Double2 mode_{};
  double spread_ = 0;  ///< The standard deviation of the players' yaws.
  double busyness_ = 0;
  double idle_seconds_ = HUGE_VAL;
  int ball_number_ = 0;
  int holder_number_ = 0;
  double hidden_seconds_ = HUGE_VAL;
};

}  // namespace seamline::play

#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "core/stitch/play/blobs.h"
#include "core/stitch/play/play.h"

namespace seamline::play {

/// A person or a ball in one frame.
struct Sighting : Blob {
  bool is_detected = false;  ///< By a detector upstream, which is surer than motion is.
};

struct Track {
  int number = 0;
  Sighting last;  ///< Its size, and where it was last seen.
  Bearing at;
  Bearing rate;  ///< Degrees a second.
  Bearing origin;
  int sightings = 1;
  double age = 0;  ///< Seconds, as are the next two.
  double unseen = 0;
  double undetected = 0;
  double standing = 0;  ///< Its user's own.
};

struct TrackTuning {
  double position_time;  ///< The filter's time constants, in seconds.
  double rate_time;
  double gate_sizes;   ///< A sighting may be so many of its own sizes from the prediction,
  double first_speed;  ///< and further by these sizes a second while the rate is unknown.
  double patience;     ///< Seconds for which an unseen track goes on.
};

/// Alpha-beta filters, which are given their sightings by greedy nearest-neighbour assignment.
class Tracks {
 public:
  static constexpr std::size_t most = 150;

  explicit Tracks(const TrackTuning& tuning);

  void update(std::span<const Sighting> sightings, double elapsed);
  std::vector<Track>& all() { return tracks_; }
  /// Null if it has ended.
  [[nodiscard]] const Track* find(int number) const;

 private:
  void correct(Track& track, const Sighting& sighting) const;

  TrackTuning tuning_;
  std::vector<Track> tracks_;
  int next_number_ = 1;
  std::vector<std::tuple<double, int, int>> pairs_;  ///< Cost, track and sighting.
  std::vector<bool> taken_;
};

}  // namespace seamline::play

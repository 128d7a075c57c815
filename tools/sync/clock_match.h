// How one recording's clock runs beside another's, by what both hear.
#pragma once

#include "tools/sync/sound_track.h"

namespace seamline::sync {

struct ClockMatch {
  /// At the reference's time t, offset + drift * t seconds are to be added to its timestamps.
  double offset = 0;
  double drift = 0;
  double clearness = 0;  ///< Of the match near the start: its peak over the next highest.
  int stretches = 0;     ///< How many were compared, over all the time that the two share.
  int agreeing = 0;
  double error = 0;  ///< Seconds by which the worst of those misses.
  double shared_seconds = 0;
  bool has_drift = false;  ///< False if too little agrees to measure it.
};

/// From the first five minutes. Throws if those have no sound in common.
ClockMatch match_starts(SoundTrack& reference, SoundTrack& other);

/// The same, and then stretches from start to end, for the drift. Throws too if those contradict
/// it.
ClockMatch match_clocks(SoundTrack& reference, SoundTrack& other);

}  // namespace seamline::sync

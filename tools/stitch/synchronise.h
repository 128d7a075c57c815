// `seamline stitch --sync`.
#pragma once

#include <vector>

#include "seamline/rig.h"
#include "tools/stitch/console.h"
#include "tools/stitch/stitch.h"

namespace seamline::stitch {

/// Keeps recordings in step by their sound. The camera that is heard keeps its own clock, so that
/// its sound is not resampled.
class Synchroniser {
 public:
  /// Compares the recordings, and says what it has found. Throws unless it is sure.
  Synchroniser(const Options& options, Console& console);

  /// Gives the rig these offsets in place of its own. The earliest camera starts at 0.
  void set_offsets(Rig& rig) const;
  /// Has each pad's offset follow its camera's drift, from what it is now.
  void follow_drift(GstElement* stitch, double start) const;

 private:
  std::vector<double> offsets_;  ///< At the output's time 0.
  std::vector<double> drifts_;
};

}  // namespace seamline::stitch

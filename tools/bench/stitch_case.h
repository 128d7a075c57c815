// Films, checks and times one stitching workload.
#pragma once

#include <optional>

#include "seamline/stitcher.h"
#include "tools/bench/workload.h"

namespace seamline::bench {

struct StitchCase {
  const char* rig;
  PixelFormat pixels;
  StitchSettings settings;
  std::vector<Peer> recorded_peers;
  std::optional<Output> output;  ///< In place of the rig's.
  bool turning = false;
  bool beside_hugin = false;
  double least_psnr = 38;  ///< From faultless cameras.
  int further_views = 0;   ///< Flat ones of 1920x1080, which turn and zoom.
  Steadying steadying;     ///< If it stabilises, the rig is shaken.
  bool wobbling =
      false;  ///< The cameras come to disagree anew in every frame, wherever there is detail.
};

/// The timed cameras have the faults that the settings correct: unequal exposure, and parallax.
/// Throws unless faultless cameras give the ideal panorama, and each correction shows in a late
/// frame.
Result measure_stitch(const StitchCase& test, Stream stream);

}  // namespace seamline::bench

#pragma once

#include <optional>

#include "tools/steady/rotations.h"

namespace seamline::steady {

/// What the pictures say of one frame.
struct FramePose {
  double time = 0;  ///< Seconds of the output. They rise.
  /// Seconds on the timeline of the camera with the sensors, if that has a new frame here.
  std::optional<double> sensor_time;
  Axes axes = unturned;   ///< The rig's, in the first frame's.
  bool measured = false;  ///< False if the pictures showed too little, and the pose was held.
};

}  // namespace seamline::steady

// Reads all the inputs, in step with each other.
#pragma once

#include "tools/calibrate/calibration.h"

namespace seamline::calibration {

struct TimeOffset {
  double seconds = 0;
  double frames = 0;
};

/// The seconds to add to each recording's timestamps for its sound to agree with the first one's.
std::vector<TimeOffset> offsets_by_sound(const std::vector<std::string>& locations);

struct Capture {
  std::vector<Footage> inputs;
  std::vector<cv::Mat> colour;  ///< Each input's first frame, as RGBA at the working size.
};

/// Up to `frames` moments: spread over the time that recordings share, or as live streams come.
/// They have the shape that the old rig gives them, if there is one.
Capture capture(const std::vector<std::string>& locations, const std::vector<TimeOffset>& offsets,
                int frames, const std::optional<Rig>& old);

}  // namespace seamline::calibration

#pragma once

#include <array>
#include <optional>
#include <vector>

#include "seamline/stereo.h"
#include "seamline/stitcher.h"

namespace seamline {

struct DisparityRange {
  int least = 0;
  int count = 0;
  /// The scene has more disparities than one search can hold.
  bool is_too_short = false;
};

/// Finds the disparities that a scene has, by matching small copies of its rectified pictures.
class RangeFinder {
 public:
  /// Waits for the stream. The range starts at 0 if it can, and changes only when the scene no
  /// longer fits it, as each change allocates.
  DisparityRange range_for(const StereoPair& pair, Stream stream);

 private:
  /// How many pixels of the small pictures have each whole disparity.
  std::vector<int> histogram_of(const StereoPair& pair, Stream stream);

  Size size_{};
  int factor_ = 1;
  int count_ = 0;
  std::optional<StereoMatcher> matcher_;
  std::array<OwnedPlane, 4> shrunk_;
  OwnedPlane disparity_;
  DisparityRange range_;
};

}  // namespace seamline

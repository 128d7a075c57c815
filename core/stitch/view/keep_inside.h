#pragma once

#include <optional>

#include "core/stitch/plan/coverage.h"
#include "seamline/stitcher.h"

namespace seamline {

/// Moves a view until it shows no black, and narrows it where moving is not enough.
///
/// A point of the coverage's edge has a *gauge*: the scale at which the picture would just reach
/// it. The look is the nearest at which no gauge is under the picture's own scale, found by
/// sequential quadratic programming. It depends on no earlier frame, so a view that pans slides
/// along the edge.
class InsideKeeper {
 public:
  /// `coverage` must outlive it.
  InsideKeeper(const Coverage& coverage, Output output, Size size);

  /// The look itself if that is inside, in a cube map or a top-down view, or if no camera is live.
  Look nearest_to(const Look& wanted, const CameraSet& live);

 private:
  const Coverage& coverage_;
  Output output_;
  Size size_;
  std::optional<CameraSet> live_;
  Coverage::Edge edge_;
  std::optional<Look> wanted_;
  Look found_;
};

}  // namespace seamline

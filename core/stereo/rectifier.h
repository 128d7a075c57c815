#pragma once

#include <array>
#include <vector>

#include "kernels/geometry/vector.h"
#include "seamline/stereo.h"
#include "seamline/stitcher.h"

namespace seamline {

/// Two pinhole cameras that look the same way, one straight to the right of the other.
struct RectifiedRig {
  std::array<Camera, 2> cameras;  ///< The real ones, left and right, turned relative to `axes`.
  kernels::Axes axes;             ///< x is along the baseline, and z midway between the cameras'.
  double baseline = 0;            ///< Metres.
};

/// Throws unless the rig is two cameras with positions that can see the same things.
RectifiedRig rectify_rig(const Rig& rig);

/// Warps both cameras' luma so that a point of the scene lies in the same row of each.
class Rectifier {
 public:
  /// The results have the frames' size, and the lenses' mean focal length.
  Rectifier(const RectifiedRig& rig, int width, int height, Stream stream);

  /// The pair is this object's own. Its masks leave out what the cameras do not see.
  StereoPair rectify(const ConstPlane& left, const ConstPlane& right, Stream stream);

  /// Depth in millimetres is this over the disparity in pixels.
  [[nodiscard]] double depth_scale() const { return depth_scale_; }

 private:
  struct Eye {
    Stitcher warp;
    OwnedFrame picture;
    OwnedFrame seen;
  };

  void render(Stitcher& warp, const ConstPlane& luma, const OwnedFrame& result,
              Stream stream) const;

  FrameFormat format_;
  OwnedFrame white_;  ///< Also lends its neutral chroma to each picture.
  std::vector<Eye> eyes_;
  double depth_scale_ = 0;
};

}  // namespace seamline

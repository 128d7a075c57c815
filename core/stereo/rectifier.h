#pragma once

#include <vector>

#include "core/stereo/cell_grid.h"
#include "core/stereo/stereo_rig.h"
#include "seamline/stereo.h"
#include "seamline/stitcher.h"

namespace seamline {

/// Warps both cameras' luma so that a point of the scene lies in the same row of each.
class Rectifier {
 public:
  /// The results have the layout's size and focal length, with the axis in their middle.
  Rectifier(const StereoLayout& layout, Stream stream);

  /// The pair is this object's own. Its masks leave out what the cameras do not see.
  StereoPair rectify(const ConstPlane& left, const ConstPlane& right, Stream stream);

  /// Where each pixel lies in the left camera's picture, and whether that shows it.
  [[nodiscard]] kernels::PositionGrid left_positions() const { return left_positions_.view(); }
  [[nodiscard]] ConstPlane left_mask() const { return eyes_[0].seen.view().planes[0]; }

 private:
  struct Eye {
    Stitcher warp;
    OwnedFrame white;  ///< Also lends its neutral chroma to each picture.
    OwnedFrame picture;
    OwnedFrame seen;
  };

  static void render(Eye& eye, const ConstPlane& luma, const OwnedFrame& result, Stream stream);

  std::vector<Eye> eyes_;
  OwnedGrid<2> left_positions_;
};

}  // namespace seamline

// Which levels of the cameras' pyramid a view reads.
//
// A view's pixels are not all of one size in a camera: a little planet's are several times larger
// in its middle than at its rim. So each patch reads the level that suits its own scale, as a
// mipmap is read.
#pragma once

#include <vector>

#include "core/stitch/render/camera_pyramid.h"
#include "core/stitch/view/view_scales.h"
#include "kernels/warp/pixel_scale.h"

namespace seamline {

struct ViewSources {
  std::vector<CameraPyramid::Choice> choices;  ///< Each camera's finest, and then the others.
  kernels::SourceLadder ladder;
};

/// The warp has room for only so many, which the cameras share. A patch whose own level is left out
/// reads a finer one, or its camera's finest.
ViewSources choose_sources(const CameraPyramid& pyramid, const std::vector<Footprint>& cameras,
                           const ViewScales& scales, CameraPyramid::Detail detail);

}  // namespace seamline

#pragma once

#include <span>

#include "core/stitch/play/shot.h"
#include "core/stitch/play/view_bounds.h"
#include "core/stitch/view/camera_path.h"

namespace seamline::play {

/// The whole path of a view through a recording, with a look for every tenth of a second. `plays`
/// are in order of time, and not empty.
///
/// Each axis x minimises, by iteratively reweighted least squares,
///
///   sum of  huber(max(|x - shot| - dead zone, 0)) + stillness |x'| + smoothness x''^2
///
/// The L1 term makes it rest, as in Grundmann's optimal camera paths. Where x'' passes its limit,
/// the smoothness there is raised until it does not.
CameraPath solve_path(std::span<const Play> plays, const Style& style, ViewBounds& bounds);

}  // namespace seamline::play

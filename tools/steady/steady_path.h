// What a view is to undo of the rig's motion.
#pragma once

#include <span>
#include <vector>

#include "seamline/stitcher.h"
#include "tools/steady/frame_pose.h"

namespace seamline::steady {

/// For each frame, how the rig is turned in the steady scene. With `horizon_lock`, that scene turns
/// only about the y of the frame that the poses are given in.
std::vector<Rotation> steady_poses(std::span<const FramePose> frames, Stabilize stabilize,
                                   bool horizon_lock);

}  // namespace seamline::steady

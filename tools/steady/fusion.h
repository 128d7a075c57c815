// One path of the rig from its pictures and its sensors.
#pragma once

#include <span>

#include "tools/steady/gyro_fit.h"

namespace seamline::steady {

/// Keeps the pictures' poses, which do not drift, wherever the gyro bears them out. The gyro
/// carries the pose through the other frames.
void fuse_gyro(std::span<FramePose> frames, const SensorTrack& gyro, const GyroFit& fit);

/// Turns the poses into a frame whose y is gravity, and in which the first has no yaw. Returns
/// false, and changes nothing, if the readings do not look like gravity.
bool level_by_gravity(std::span<FramePose> frames, const SensorTrack& accelerometer,
                      const GyroFit& fit);

}  // namespace seamline::steady

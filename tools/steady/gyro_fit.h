// How a gyro's readings relate to the rotation that the pictures show.
#pragma once

#include <span>

#include "tools/steady/frame_pose.h"
#include "tools/steady/sensor_track.h"

namespace seamline::steady {

/// Seconds that the search for the offset goes each way.
inline constexpr double largest_offset = 1;

/// The rig's rate at a time t is `axes` times (the gyro at t + `offset`, less `bias`).
struct GyroFit {
  enum class Verdict {
    agrees,
    unchecked,   ///< The pictures show too little, or too little motion: the format is trusted.
    stabilised,  ///< The pictures lack the shake that the gyro felt.
    disagrees,
  };

  Verdict verdict = Verdict::unchecked;
  Axes axes = unturned;  ///< The sensor's, in the rig's. They may be a mirror image.
  double offset = 0;
  Double3 bias{};
  bool knows_bias = false;
};

/// `documented` are the sensor's axes as its format has them.
GyroFit fit_gyro(std::span<const FramePose> frames, const SensorTrack& gyro,
                 const Axes& documented);

/// The rig's turn from one frame to another by the gyro, in the first one's axes.
std::optional<Axes> gyro_turn(const FramePose& from, const FramePose& to, const SensorTrack& gyro,
                              const GyroFit& fit);

}  // namespace seamline::steady

#pragma once

#include <string>
#include <vector>

#include "core/stereo/stereo_rig.h"

namespace seamline {

/// The camera that a depth picture belongs to, in the terms of ROS and OpenCV.
struct DepthCameraInfo {
  /// With its lens in full, and looking straight ahead.
  Camera camera;
  Point focal;  ///< On the axis, in pixels.
  double baseline = 0;
  /// By rows, from the left camera's coordinates to this one's.
  std::array<double, 9> rotation{};
  /// "plumb_bob", "rational_polynomial" or "equidistant", or "other" for a lens that ROS lacks.
  std::string distortion_model;
  std::vector<double> distortion;
};

DepthCameraInfo depth_camera_of(const StereoLayout& layout, StereoAlignment alignment);

}  // namespace seamline

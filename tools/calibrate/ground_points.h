// `--ground`: points of the ground that the user has found in the cameras' pictures.
#pragma once

#include <filesystem>
#include <vector>

#include "core/rig/camera_model.h"
#include "kernels/geometry/outline.h"

namespace seamline::calibration {

struct GroundPoint {
  int line;  ///< Of the file.
  int camera;
  Double2 pixel;
  Point place;  ///< Metres to the right and forward.
};

/// Errors name the file and the line. A row that repeats another counts once.
std::vector<GroundPoint> read_ground_points(const std::filesystem::path& file);

/// Throws unless the points lie in these cameras' pictures, and each camera has enough of them.
void check_ground_points(const std::vector<GroundPoint>& points, const std::vector<Camera>& cameras,
                         const std::string& file);

std::vector<GroundPoint> points_of(const std::vector<GroundPoint>& points, int camera);

/// The least and the greatest corner of their places.
kernels::Bounds area_of(const std::vector<GroundPoint>& points);

}  // namespace seamline::calibration

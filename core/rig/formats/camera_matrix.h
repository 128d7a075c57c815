// What OpenCV's, ROS's and Kalibr's files share: matrices, OpenCV's lenses, and poses.
#pragma once

#include <span>
#include <vector>

#include "core/rig/pose.h"
#include "core/rig/syntax/document.h"

namespace seamline::formats {

/// A matrix's numbers, row by row, from a list, a list of rows, or {rows, cols, data}.
std::vector<double> read_matrix(const Value& value);
std::vector<double> read_matrix(const Value& value, int rows, int columns);

/// A rectilinear lens from a 3x3 camera matrix.
Lens read_camera_matrix(const Value& value);

/// Takes k1 k2 p1 p2 [k3 [k4 k5 k6 [s1 s2 s3 s4 [tx ty]]]].
void read_pinhole_distortion(const Value& value, Lens& lens);
/// Takes Kannala and Brandt's k1 to k4.
void read_fisheye_distortion(const Value& value, Lens& lens);

/// The axes that are the first three rows of a matrix, which must be a rotation: those of the
/// frame that it maps into. `value` is to blame if it is none.
kernels::Axes axes_from_rows(std::span<const double> matrix, int columns, const Value& value);

/// A camera's place in some frame.
struct Pose {
  kernels::Axes axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  kernels::Double3 position{0, 0, 0};

  /// The camera into whose frame `rotation` and then `translation` map this one's points.
  [[nodiscard]] Pose next(const kernels::Axes& rotation, const kernels::Double3& translation) const;
};

/// Turns the rig so that its first camera looks ahead, centres it, and gives it an output.
void place_cameras(Rig& rig, const std::vector<Pose>& poses);

}  // namespace seamline::formats

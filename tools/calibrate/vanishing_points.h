// The straight edges of a scene, and the directions that many of them share.
#pragma once

#include "core/rig/pose.h"
#include "tools/calibrate/pictures.h"

namespace seamline::calibration {

/// Axes whose z is this direction.
inline kernels::Axes axes_about(const Double3& z) {
  return axes_of(rotation_of({{1, 0, 0}, {0, 1, 0}, z}));
}

/// Sums directions as a matrix, whose least eigenvector is most nearly square to them all.
class Scatter {
 public:
  void add(const Double3& v, double weight) {
    const cv::Matx31d column(v.x, v.y, v.z);
    sum_ += column * column.t() * weight;
  }

  struct Normal {
    Double3 direction;
    double firmness;  ///< The middle eigenvalue's share: 0 if the directions are all one line.
  };

  [[nodiscard]] Normal normal() const {
    cv::Matx31d values;
    cv::Matx33d vectors;
    cv::eigen(sum_, values, vectors);
    return {{vectors(2, 0), vectors(2, 1), vectors(2, 2)}, values(1) / (cv::trace(sum_) + 1e-12)};
  }

 private:
  cv::Matx33d sum_;
};

/// A straight piece of an edge in the scene.
struct Edge {
  Double3 middle;
  Double3 normal;  ///< Of the great circle that it lies on.
  double length;
};

std::vector<Edge> find_edges(const CameraModel& model, const Pictures& pictures);

/// In pixels, with some to spare, so that no share of a few edges is large.
double length_of(const std::vector<Edge>& edges);

/// The pixels of the edges that run along a direction, to within 3 degrees.
double votes_of(const std::vector<Edge>& edges, const Double3& direction);

/// Where edges meet that are parallel in the scene. The opposite direction is the same point.
struct VanishingPoint {
  Double3 direction;
  std::vector<Edge> edges;
  double votes = 0;  ///< Beyond what chance gives.
  /// False if the edges lie nearly along one line, so that they may meet anywhere on it.
  bool is_sharp = false;
};

/// Those that stand out clearly, the strongest first. An edge belongs to one at most.
std::vector<VanishingPoint> find_vanishing_points(std::vector<Edge> edges);

}  // namespace seamline::calibration

// Cameras' positions and rotations over the plane y = 0, which is the ground. A camera's y is
// negative, as y points down.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "tools/calibrate/ground_points.h"

namespace seamline::calibration {

/// A camera as it stands now.
class StandingCamera {
 public:
  explicit StandingCamera(const Camera& camera);

  /// In the camera's own axes.
  [[nodiscard]] std::optional<Double3> ray_of(const Double2& pixel) const {
    return unproject(model_.lens(), pixel);
  }
  [[nodiscard]] std::optional<Double2> pixel_of(const Double3& ray) const {
    return project(model_.lens(), ray);
  }
  [[nodiscard]] Double3 ray_to(const Point& place) const {
    return normalised(model_.axes().to_local(Double3{place.x, 0, place.y} - position_));
  }
  [[nodiscard]] std::optional<Point> place_of(const Double3& ray) const;
  /// Pixels between a point's pixel and where the camera has its place.
  [[nodiscard]] double miss_of(const GroundPoint& point) const;

 private:
  CameraModel model_;
  Double3 position_;
};

/// What turns a small change of a ray into pixels, or into standard deviations: a row for each.
using RayWeights = std::array<Double3, 2>;

/// One spot of the ground, as two cameras have it. The rays are in their own axes.
struct GroundMatch {
  std::array<int, 2> cameras;
  std::array<Double3, 2> rays;
  RayWeights weights;  ///< Of the second ray.
};

/// A camera that some points have placed.
struct PlacedCamera {
  Camera camera;
  double miss = 0;  ///< The RMS over those points, in pixels.
};

/// The poses above the ground that fit a camera's points better than those around them, the best
/// first. Three points fit several.
std::vector<PlacedCamera> place_camera(const Camera& camera,
                                       const std::vector<GroundPoint>& points);

struct GroundAdjustment {
  double tolerance = 1;     ///< A match that misses by more of its pixels counts for little.
  std::optional<int> only;  ///< The one camera that may move; otherwise all may.
  /// The cameras with the lenses that the user gave. With them, the lenses may change a little too.
  std::span<const Camera> given;
};

/// Bundle adjustment. The points fix the scale and where the rig stands, and the matches how the
/// cameras stand to each other.
void adjust_poses(std::vector<Camera>& cameras, const std::vector<GroundPoint>& points,
                  const std::vector<GroundMatch>& matches, const GroundAdjustment& adjustment);

}  // namespace seamline::calibration

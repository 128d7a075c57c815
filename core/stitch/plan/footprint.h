#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/rig/camera_model.h"
#include "core/rig/outline.h"
#include "kernels/seam/interpolate.h"

namespace seamline {

/// The most radians that two directions can be apart.
inline constexpr auto far = static_cast<float>(kernels::pi);

using kernels::Cone;

/// Nodes laid over a camera's picture, on which smooth things about it are kept.
struct Grid {
  Double2 origin{};  ///< The first node's pixel.
  double step = 1;   ///< Pixels between nodes.
  int columns = 0;
  int rows = 0;

  [[nodiscard]] int size() const { return columns * rows; }
  [[nodiscard]] Double2 pixel_of(int node) const {
    const int row = node / columns;
    return origin + Double2{static_cast<double>(node % columns), static_cast<double>(row)} * step;
  }
  /// Bilinear, with clamped edges.
  template <class Value>
  [[nodiscard]] Value interpolate(const std::vector<Value>& values, const Double2& pixel) const {
    const auto along = [&](double from_origin) { return static_cast<float>(from_origin / step); };
    return kernels::interpolate<Value>(
        {reinterpret_cast<const std::uint8_t*>(values.data()),
         static_cast<std::ptrdiff_t>(columns * sizeof(Value)), columns, rows},
        {along(pixel.x - origin.x), along(pixel.y - origin.y)});
  }
  /// Calls visit(a, b) for each two nodes that are side by side or one above the other.
  void for_each_edge(const std::function<void(int, int)>& visit) const;
};

/// What one camera sees of the sphere. It depends on the rig alone, and not on the output.
class Footprint {
 public:
  /// `ground` is the rig's.
  Footprint(const Camera& camera, std::optional<double> ground);

  [[nodiscard]] const CameraModel& model() const { return model_; }
  [[nodiscard]] const Outline& outline() const { return outline_; }
  [[nodiscard]] const Cone& cone() const { return cone_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  /// None where the lens has no ray.
  [[nodiscard]] const std::optional<Double3>& direction_of(int node) const {
    return directions_[node];
  }

  /// Radians to the nearest edge of what the camera shows; negative outside it.
  [[nodiscard]] float edge_distance_of(int node) const { return edge_distances_[node]; }
  [[nodiscard]] float edge_distance_at(const Double2& pixel) const;
  /// The same for a direction. Far below 0 if it has no pixel.
  [[nodiscard]] float edge_distance_toward(const Double3& direction) const {
    const auto pixel = dot(direction, cone_.axis) >= std::cos(cone_.radius)
                           ? model_.pixel_of(direction)
                           : std::nullopt;
    return pixel ? edge_distance_at(*pixel) : -far;
  }
  /// The same for its include masks. Far below 0 if it has none.
  [[nodiscard]] float inclusion_at(const Double2& pixel) const;

  /// Where an outline passes between two nodes.
  struct Crossing {
    int inside;
    int outside;
    Double3 direction;
  };
  /// Those of the edge of what the camera shows.
  [[nodiscard]] const std::vector<Crossing>& outline_crossings() const { return crossings_; }

  /// For each node, the radians to the nearest of these directions; pi if there are none.
  [[nodiscard]] std::vector<float> distances_to(const std::vector<Double3>& points) const;

 private:
  [[nodiscard]] std::vector<float> signed_distances(
      const std::function<bool(const Double2&)>& inside, std::vector<Crossing>& crossings) const;
  [[nodiscard]] float extrapolate(const std::vector<float>& values, const Double2& pixel) const;
  void find_cone();

  CameraModel model_;
  Outline outline_;
  Grid grid_;
  std::vector<std::optional<Double3>> directions_;
  std::vector<float> edge_distances_;
  std::vector<float> inclusion_;
  std::vector<Crossing> crossings_;
  Cone cone_;
};

/// So nearly that what was found for one needs only following, and no fresh start.
bool sees_the_same(const Footprint& a, const Footprint& b);

std::vector<Footprint> footprints_of(const Rig& rig);

}  // namespace seamline

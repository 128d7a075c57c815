#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <vector>

#include "core/stitch/plan/footprint.h"

namespace seamline {

using CameraSet = std::bitset<max_cameras>;

/// The edge of the part of the sphere that a rig sees, for any set of live cameras.
class Coverage {
 public:
  /// Short arcs between directions.
  struct Edge {
    std::vector<Double3> points;
    std::vector<std::array<int, 2>> arcs;
    double doubt = 0;  ///< Radians by which the true edge may lie inside.
  };

  /// `cameras` must outlive it.
  Coverage(const Rig& rig, const std::vector<Footprint>& cameras);

  [[nodiscard]] CameraSet cameras_at(const Double3& direction) const;
  /// Empty if they see everything, or nothing.
  [[nodiscard]] Edge edge_of(const CameraSet& live) const;
  /// A direction that they see with room around it, about as near to this one as any.
  [[nodiscard]] std::optional<Double3> nearest_seen(const Double3& direction,
                                                    const CameraSet& live) const;

 private:
  /// A point of a camera's outline.
  struct Vertex {
    Double3 direction;
    std::array<CameraSet, 4> seen_beside;  ///< By whom, two pixels to each side.
  };
  struct Arc {
    int camera;
    std::array<int, 2> ends;
  };

  void trace_outline(int camera);
  void trace_mask(int camera, const Mask& mask);
  int add_vertex(int camera, const Double3& direction);
  void add_arc(int camera, int from, int to, int halvings = 4);

  const std::vector<Footprint>& cameras_;
  std::vector<Vertex> vertices_;
  std::vector<Arc> arcs_;
};

}  // namespace seamline

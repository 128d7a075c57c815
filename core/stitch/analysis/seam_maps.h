#pragma once

#include <span>
#include <vector>

#include "core/stitch/plan/plan.h"

namespace seamline {

/// Where the nodes that subdivide a camera's coarse ones lie in its picture, and how many they are.
kernels::Placement placement_of(const Footprint& camera, int subdivision);
Size node_count_of(const Footprint& camera, int subdivision);

/// Each camera's distance to its seams, and its shift, as maps over its own picture.
class SeamMaps {
 public:
  /// `plan` must outlive it.
  SeamMaps(const StitchPlan& plan, Stream stream);

  /// Lays the seams between the live cameras, along the path if there is one, and the shifts if
  /// there are disparities. Since the last call only the `changed` rows of those two may differ.
  void update(const CameraSet& live, const kernels::PathPoint* path,
              const kernels::Pyramid& disparities, const kernels::DueRows& changed, Stream stream);

  /// They have no bands, which belong to a view.
  [[nodiscard]] std::span<const kernels::CorrectionMaps> on_host() const { return maps_; }
  /// Only their seam planes are right.
  [[nodiscard]] const kernels::CorrectionMaps* in_back_end() const { return uploaded_maps_.data(); }
  [[nodiscard]] const kernels::SeamMap& seams() const { return seams_; }
  /// The least radians between two nodes of a map, in the middle of its camera.
  [[nodiscard]] double node_spacing() const { return node_spacing_; }

 private:
  template <class Element>
  kernels::ConstPlaneView keep(const Grid& grid, const std::vector<Element>& values, Stream stream);
  kernels::PlaneView make_map(Size size, int element_size);

  const StitchPlan& plan_;
  std::vector<OwnedPlane> planes_;
  std::vector<kernels::CameraNodes> nodes_;
  std::vector<kernels::CorrectionMaps> maps_;
  Array<kernels::CameraNodes> uploaded_nodes_;
  Array<kernels::Neighbour> neighbours_;
  Array<kernels::CorrectionMaps> uploaded_maps_;
  kernels::SeamMap seams_{};
  double node_spacing_ = kernels::pi;
};

}  // namespace seamline

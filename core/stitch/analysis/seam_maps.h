#pragma once

#include <span>
#include <vector>

#include "core/stitch/plan/plan.h"

namespace seamline {

/// Owns each camera's kernels::CorrectionMaps, and brings them up to date.
class SeamMaps {
 public:
  /// `plan` must outlive it.
  SeamMaps(const StitchPlan& plan, View view, Stream stream);

  /// Lays the seams between the live cameras, along the route if there is one, and the shifts if
  /// there are disparities.
  void update_geometry(const CameraSet& live, const kernels::PathPoint* path,
                       const kernels::Pyramid& disparities, Stream stream);

  /// For the geometry as it is, and this frame's strips.
  void update_bands(const kernels::StripPictures& pictures, const kernels::Affine& from_rgb,
                    Stream stream) const;

  [[nodiscard]] std::span<const kernels::CorrectionMaps> on_host() const { return fields_; }
  /// Only their seam planes are right.
  [[nodiscard]] const kernels::CorrectionMaps* in_back_end() const {
    return uploaded_fields_.data();
  }
  [[nodiscard]] kernels::Blending blending() const;

 private:
  template <class Element>
  kernels::ConstPlaneView keep(const Grid& grid, const std::vector<Element>& values, Stream stream);
  kernels::PlaneView make_field(const Grid& grid, int subdivision, int element_size,
                                Backend backend);
  template <class Step>
  void for_each_node(kernels::PlaneView kernels::CameraNodes::* field, const Step& step,
                     Stream stream) const;

  const StitchPlan& plan_;
  View view_;
  std::vector<OwnedPlane> planes_;
  std::vector<kernels::CameraNodes> nodes_;
  std::vector<kernels::CorrectionMaps> fields_;
  Array<kernels::CameraNodes> uploaded_nodes_;
  Array<kernels::Neighbour> neighbours_;
  Array<kernels::CorrectionMaps> uploaded_fields_;
  OwnedPyramid differences_;
  kernels::SeamMap map_{};
};

}  // namespace seamline

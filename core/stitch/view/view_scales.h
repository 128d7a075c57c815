#pragma once

#include <vector>

#include "core/stitch/plan/footprint.h"
#include "kernels/geometry/projection.h"

namespace seamline {

struct Interval {
  double least;
  double most;
};

/// Estimates the kernels::pixel_scale() of a view's patches, which are in the back end's memory.
///
/// It takes any part of the view to lie on any part of a camera, so that turning changes nothing.
class ViewScales {
 public:
  /// `cameras` must outlive it.
  ViewScales(const std::vector<Footprint>& cameras, const kernels::Panorama& panorama);

  /// Of the same projection.
  void set_view(const kernels::Panorama& panorama);
  [[nodiscard]] const Cone& shown() const { return shown_; }
  /// 0 for a camera that cannot show.
  [[nodiscard]] Interval of_camera(int camera) const;

 private:
  const std::vector<Footprint>& cameras_;
  // Lengths are in radians, or for a map on the plane of its projection.
  std::vector<Interval> densities_;  ///< Each camera's pixels for that unit.
  Interval pixels_{};                ///< The lengths of the view's.
  double step_ = 0;                  ///< The panorama's, for which they hold.
  Cone shown_;
};

}  // namespace seamline

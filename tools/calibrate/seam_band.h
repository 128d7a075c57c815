// The overlap of two back-to-back fisheyes, as an equirectangular picture whose equator is the
// seam.
#pragma once

#include "tools/calibrate/strip.h"

namespace seamline::calibration {

/// Rows run from the second camera's side to the first one's.
class SeamBand {
 public:
  /// Columns that are repeated at each end.
  static constexpr int margin = 80;

  /// Keeps a reference to `pictures`.
  SeamBand(const std::vector<Camera>& cameras, const std::vector<Pictures>& pictures);

  /// Once round the seam.
  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] int seam_row() const { return seam_row_; }
  [[nodiscard]] double pixels_per_degree() const { return columns_ / 360.0; }

  /// The camera's own pixel for a point of the band, or one far outside its picture.
  [[nodiscard]] Double2 pixel_of(int camera, const cv::Point2d& point) const;
  /// The camera's pixels for a step along a row, and down a column.
  [[nodiscard]] cv::Matx22d jacobian(int camera, const cv::Point2d& point) const;
  [[nodiscard]] Strip draw(int camera, int frame) const;

 private:
  Geometry geometry_;
  const std::vector<Pictures>& pictures_;
  kernels::Axes axes_{};  ///< z is square to the seam.
  int columns_ = 0;
  int seam_row_ = 0;
  std::array<cv::Mat2f, 2> maps_;
};

}  // namespace seamline::calibration

#include "tools/calibrate/seam_band.h"

#include "core/rig/pose.h"

namespace seamline::calibration {
namespace {

/// The rims of real lenses hold no finer detail.
constexpr int most_columns = 2048;
/// Degrees to each side of the seam.
constexpr double narrowest = 10;
constexpr double widest = 30;
/// The lenses are worked out for the middle of each square of so many pixels.
constexpr int node_step = 4;

}  // namespace

SeamBand::SeamBand(const std::vector<Camera>& cameras, const std::vector<Pictures>& pictures)
    : geometry_(cameras), pictures_(pictures) {
  const Double3 axis = normalised(geometry_[0].axes().z - geometry_[1].axes().z);
  const Double3 right = normalised(cross(geometry_[0].axes().y, axis));
  axes_ = {right, cross(axis, right), axis};

  const double radius = span_of(cameras[0]) / 2;
  columns_ =
      std::min(most_columns, node_step * cvRound(5.8 * radius * pictures[0].scale.x / node_step));
  const auto rim = geometry_[0].direction_of(middle_of(cameras[0]) + Double2{radius, 0});
  const double beyond = rim ? kernels::degrees(angle_between(*rim, axis)) - 90 : narrowest;
  seam_row_ = node_step *
              cvCeil(std::clamp(beyond + 4, narrowest, widest) * pixels_per_degree() / node_step);

  for (const int camera : {0, 1}) {
    // A square more on each side, since enlarging is right only between the nodes.
    const cv::Size size(columns_ + 2 * margin, 2 * seam_row_);
    cv::Mat2f coarse(size / node_step + cv::Size(2, 2));
    for (int y = 0; y < coarse.rows; ++y) {
      for (int x = 0; x < coarse.cols; ++x) {
        coarse(y, x) = pictures[camera].to_frame(
            pixel_of(camera, {(x - 0.5) * node_step - 0.5, (y - 0.5) * node_step - 0.5}));
      }
    }
    cv::resize(coarse, coarse, coarse.size() * node_step);
    maps_[camera] = coarse({{node_step, node_step}, size});
  }
}

Double2 SeamBand::pixel_of(int camera, const cv::Point2d& point) const {
  const double longitude = kernels::radians((point.x - margin) / pixels_per_degree());
  const double latitude = kernels::radians((point.y - seam_row_) / pixels_per_degree());
  const Double3 ray{std::cos(latitude) * std::cos(longitude),
                    std::cos(latitude) * std::sin(longitude), std::sin(latitude)};
  return geometry_[camera].pixel_of(axes_.to_world(ray)).value_or(Double2{-1e7, -1e7});
}

cv::Matx22d SeamBand::jacobian(int camera, const cv::Point2d& point) const {
  const Double2 here = pixel_of(camera, point);
  const Double2 along = pixel_of(camera, point + cv::Point2d(1, 0)) - here;
  const Double2 down = pixel_of(camera, point + cv::Point2d(0, 1)) - here;
  return {along.x, down.x, along.y, down.y};
}

Strip SeamBand::draw(int camera, int frame) const {
  const cv::Mat2f& map = maps_[camera];
  const double pitch = cv::norm(map(seam_row_, 1) - map(seam_row_, 0));
  // A lens that ends short of the seam has no pitch there.
  return draw_strip(pictures_[camera], frame, map, std::min(pitch, 4.0));
}

}  // namespace seamline::calibration

// The circles that fisheye lenses draw on their frames.
#pragma once

#include <opencv2/core.hpp>
#include <vector>

namespace seamline::calibration {

struct Circle {
  cv::Point2d centre;
  double radius = 0;
  /// To the outermost ring that is nearly as clear. The picture ends there at the latest.
  double outer_radius = 0;
  cv::Rect area;         ///< The lens's part of the frame, which may cut the circle.
  double support = 0;    ///< About the share of the rim that shows as an edge.
  bool is_sure = false;  ///< The rim is clear, and there is no scene outside it.
};

/// The likeliest circles of an input. An ordinary picture has them too, but they are not sure.
struct Circles {
  Circle whole;
  std::vector<Circle> halves;  ///< Two, if the frame is long enough for them.
};

Circles find_circles(const std::vector<cv::Mat>& frames);

}  // namespace seamline::calibration

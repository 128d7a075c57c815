// A band of a fisheye's picture, straightened so that its rows run along the rim.
#pragma once

#include "tools/calibrate/pictures.h"

namespace seamline::calibration {

struct Strip {
  cv::Mat1f light;
  cv::Mat1f shown;  ///< 1 or 0.
};

/// `map` holds the frame's pixel for each of the strip's, and they lie `pitch` pixels apart.
Strip draw_strip(const Pictures& pictures, int frame, const cv::Mat2f& map, double pitch);

/// The mean of so many columns about each pixel, of those that are shown.
cv::Mat1f mean_along_rows(const Strip& strip, int columns);

/// Each pixel's share above or below that mean, and 0 where it is not shown. This leaves out all
/// that the lens adds round its rim: falloff, fringes and ring reflections, and its exposure too.
cv::Mat1f contrast_along_rows(const Strip& strip, int columns);

}  // namespace seamline::calibration

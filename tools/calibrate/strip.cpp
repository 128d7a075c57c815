#include "tools/calibrate/strip.h"

namespace seamline::calibration {

Strip draw_strip(const Pictures& pictures, int frame, const cv::Mat2f& map, double pitch) {
  cv::Mat source = pictures.frames[frame];
  if (pitch > 1.3) {
    cv::Mat smooth;
    cv::GaussianBlur(source, smooth, {}, 0.45 * pitch);
    source = smooth;
  }
  Strip strip;
  cv::Mat drawn;
  cv::remap(source, drawn, map, {}, cv::INTER_CUBIC, cv::BORDER_REPLICATE);
  drawn.convertTo(strip.light, CV_32F);
  cv::remap(pictures.shown, drawn, map, {}, cv::INTER_NEAREST);
  drawn.convertTo(strip.shown, CV_32F, 1 / 255.0);
  return strip;
}

cv::Mat1f mean_along_rows(const Strip& strip, int columns) {
  cv::Mat1f sum;
  cv::Mat1f share;
  cv::blur(strip.light.mul(strip.shown), sum, {columns, 1});
  cv::blur(strip.shown, share, {columns, 1});
  return cv::Mat1f(sum / cv::max(share, 1e-3));
}

cv::Mat1f contrast_along_rows(const Strip& strip, int columns) {
  // Grey levels that keep the noise of black from counting as contrast.
  constexpr double black = 12;
  const cv::Mat1f mean = mean_along_rows(strip, columns);
  cv::Mat1f contrast = cv::Mat1f((strip.light - mean) / (mean + black)).mul(strip.shown);
  cv::GaussianBlur(contrast, contrast, {5, 5}, 0.8);
  return contrast.mul(strip.shown);
}

}  // namespace seamline::calibration

#include "tools/calibrate/sky.h"

#include "tools/calibrate/vanishing_points.h"

namespace seamline::calibration {
namespace {

constexpr int sky_rows = 90;

/// The logarithm of the grey that a camera shows in a direction, if it shows any.
std::optional<double> log_grey_of(const Double3& ray, const CameraModel& model,
                                  const Pictures& pictures) {
  constexpr double black = 10;
  const auto pixel = model.pixel_of(ray);
  const cv::Rect2f frame(0, 0, pictures.shown.cols - 1, pictures.shown.rows - 1);
  if (!pixel || !frame.contains(pictures.to_frame(*pixel))) return std::nullopt;
  const cv::Point at = pictures.to_frame(*pixel);
  if (pictures.shown.at<uchar>(at) == 0) return std::nullopt;
  return std::log(black + pictures.frames[0].at<uchar>(at));
}

/// What to add to the second camera's logarithms for the first one's exposure.
double exposure_step(const Geometry& geometry, const std::vector<Pictures>& pictures) {
  std::vector<double> steps{0};
  for (int degrees = 0; degrees < 360; ++degrees) {
    const double angle = kernels::radians(degrees);
    const Double3 ray = geometry[0].axes().to_world({std::cos(angle), std::sin(angle), 0});
    const auto first = log_grey_of(ray, geometry[0], pictures[0]);
    const auto second = log_grey_of(ray, geometry[1], pictures[1]);
    if (first && second) steps.push_back(*first - *second);
  }
  return median_of(steps);
}

}  // namespace

Sky::Sky(const Geometry& geometry, const std::vector<Pictures>& pictures)
    : log_grey_(sky_rows, 2 * sky_rows) {
  const double mid_grey = std::log(100);
  const double step = exposure_step(geometry, pictures);
  for (int y = 0; y < log_grey_.rows; ++y) {
    for (int x = 0; x < log_grey_.cols; ++x) {
      const Double3 ray = kernels::direction_at(((x + 0.5) / sky_rows - 1) * CV_PI,
                                                (0.5 - (y + 0.5) / sky_rows) * CV_PI);
      const int i = dot(ray, geometry[0].axes().z) > 0 ? 0 : 1;
      log_grey_(y, x) = static_cast<float>(
          log_grey_of(ray, geometry[i], pictures[i]).value_or(mid_grey) + i * step);
    }
  }
  cv::blur(log_grey_, log_grey_, {3, 3});
}

double Sky::contrast(const Double3& up) const {
  constexpr int meridians = 24;
  constexpr int bands = 8;
  // Low bands find a horizon, and high ones the middle of the sky between trees or houses.
  constexpr double weight_at_horizon = 0.25;
  // Of log grey: a sky is at least so much brighter than the ground, and the sun counts no more.
  constexpr double clear_step = 0.5;
  const auto at = [&](const Double3& ray) {
    const int x = static_cast<int>((std::atan2(ray.x, ray.z) / CV_PI + 1) * sky_rows);
    const int y =
        static_cast<int>((std::asin(std::clamp(ray.y, -1.0, 1.0)) / CV_PI + 0.5) * sky_rows);
    return log_grey_(std::min(y, sky_rows - 1), x % log_grey_.cols);
  };
  const kernels::Axes around = axes_about(up);
  double sum = 0;
  for (int band = 0; band < bands; ++band) {
    const double height = (band + 0.5) / bands;
    const Double3 rise = up * height;
    for (int i = 0; i < meridians; ++i) {
      const double angle = 2 * CV_PI * i / meridians;
      const Double3 out =
          around.to_world({std::cos(angle), std::sin(angle), 0}) * std::sqrt(1 - height * height);
      sum +=
          (weight_at_horizon + height) * std::tanh((at(out + rise) - at(out - rise)) / clear_step);
    }
  }
  return sum / (meridians * bands * (weight_at_horizon + 0.5));
}

// A search on grids that grow finer about the best so far.
Double3 Sky::zenith() const {
  Double3 best{0, 0, 1};
  double most = -1;
  for (const auto& [steps, degrees] : {std::pair{6, 30}, {3, 8}, {3, 2}}) {
    const kernels::Axes around = axes_about(best);
    for (int y = -3; y <= 3; ++y) {
      for (int x = -steps; x <= steps; ++x) {
        const Double3 up = around.to_world(
            kernels::direction_at(kernels::radians(x * degrees), kernels::radians(y * degrees)));
        const double found = contrast(up);
        if (found <= most) continue;
        most = found;
        best = up;
      }
    }
  }
  return best;
}

}  // namespace seamline::calibration

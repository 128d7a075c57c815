// The steps that look at the cameras' pictures.
#pragma once

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "tools/calibrate/matches.h"

namespace seamline::calibration {

/// A camera's frames at the working size. Frame n of each camera is of the same moment.
struct Pictures {
  std::vector<cv::Mat> frames;  ///< Grey.
  cv::Mat shown;                ///< 255 where the camera shows the scene, and 0 elsewhere.
  Double2 scale;                ///< Pixels of a frame for each of the camera's.
  int quarter_turns = 0;        ///< Clockwise, that show a frame upright.

  [[nodiscard]] Double2 to_camera(const cv::Point2d& point) const {
    return {(point.x + 0.5) / scale.x - 0.5, (point.y + 0.5) / scale.y - 0.5};
  }
  [[nodiscard]] cv::Point2f to_frame(const Double2& pixel) const {
    return cv::Point2d((pixel.x + 0.5) * scale.x - 0.5, (pixel.y + 0.5) * scale.y - 0.5);
  }
};

/// The part of a frame that a camera shows, shrunk to at most so many pixels.
class Cutout {
 public:
  /// Keeps a reference to `pictures`.
  Cutout(const Pictures& pictures, int frame, double most_pixels)
      : pictures_(pictures), box_(cv::boundingRect(pictures.shown)) {
    if (box_.empty()) return;
    shrink_ = std::min(1.0, std::sqrt(most_pixels / box_.area()));
    cv::resize(pictures.frames[frame](box_), picture, {}, shrink_, shrink_, cv::INTER_AREA);
    cv::resize(pictures.shown(box_), shown, picture.size(), 0, 0, cv::INTER_NEAREST);
  }

  [[nodiscard]] Double2 to_camera(const cv::Point2d& point) const {
    return pictures_.to_camera(
        {box_.x + (point.x + 0.5) / shrink_ - 0.5, box_.y + (point.y + 0.5) / shrink_ - 0.5});
  }

  cv::Mat picture;  ///< Empty if the camera shows nothing.
  cv::Mat shown;

 private:
  const Pictures& pictures_;
  cv::Rect box_;
  double shrink_ = 1;
};

/// Runs work(0) to work(count - 1) on OpenCV's threads.
template <class Work>
void in_parallel(std::size_t count, const Work& work) {
  cv::parallel_for_({0, static_cast<int>(count)}, [&](const cv::Range& range) {
    for (int i = range.start; i < range.end; ++i) work(i);
  });
}

/// Adds the points of one frame that look alike, for every pair. Many are wrong. Of the cameras it
/// uses only the crops.
void match_features(const std::vector<Camera>& cameras, const std::vector<Pictures>& pictures,
                    int frame, Matches& matches);

/// Points all over the overlaps, to a fraction of a pixel, from the first `frames` frames. Each is
/// sought within `reach` working pixels of where the cameras put it.
Matches track_overlaps(const std::vector<Camera>& cameras, const std::vector<Pictures>& pictures,
                       int frames, int reach);

/// Turns the rig so that its horizon is level and its middle ahead. Returns false if the scene's
/// edges do not show which way is up: then the plane of the cameras' mounting stands for level.
bool level(std::vector<Camera>& cameras, const std::vector<Pictures>& pictures);

}  // namespace seamline::calibration

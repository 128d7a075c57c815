#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "gst/input/reader.h"

namespace seamline::calibration {

/// A file's name, or a URI's host and the input's number: the rest may hold a password.
std::string shown_name(const std::string& location, int input);

/// The decoded pictures of a file or a URI. Errors name it.
class CameraReader {
 public:
  /// Starts to open it, and returns at once.
  CameraReader(const std::string& location, int input);

  /// Waits until it is open. Returns the seconds of a recording, in which frame_at() can seek, and
  /// 0 for a still picture or a live stream.
  double open();
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_live() const { return reader_.is_live(); }
  [[nodiscard]] double frame_rate() const { return frame_rate_; }
  /// The clockwise quarter turns that its rotation tag asks for. Frames come as they are stored.
  [[nodiscard]] int quarter_turns() const;
  /// Frames are stretched to square pixels, unless as they are stored they are nearer to this
  /// shape.
  void prefer_aspect_ratio(double aspect_ratio) { wanted_aspect_ratio_ = aspect_ratio; }

  /// The nearest time up to `seconds` that frame_at() reaches quickly.
  double key_frame_before(double seconds);
  /// Frames are RGBA.
  cv::Mat frame_at(double seconds);
  /// The newest that has not been taken; empty at the end.
  cv::Mat next_frame();

 private:
  cv::Mat picture_of(GstSample* sample) const;

  std::string name_;
  gst::Reader reader_;
  double frame_rate_ = 0;
  double wanted_aspect_ratio_ = 0;
};

}  // namespace seamline::calibration

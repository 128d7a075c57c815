#pragma once

#include <string>
#include <vector>

#include "gst/input/reader.h"

namespace seamline::sync {

/// A recording's sound, in one channel. Errors are thrown, and start with its name.
class SoundTrack {
 public:
  static constexpr int sample_rate = 8000;

  SoundTrack(const std::string& location, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// In seconds; 0 if it cannot seek.
  [[nodiscard]] double length() const { return length_; }
  /// It is silent where the recording has no audio, and shorter at the end. Only the first call may
  /// be made unless it has a length.
  std::vector<float> read(double start, double seconds);

 private:
  std::string name_;
  gst::Reader reader_;
  double length_ = 0;
  bool is_fresh_ = true;
};

}  // namespace seamline::sync

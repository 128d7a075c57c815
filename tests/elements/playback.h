// What FFmpeg finds in a file that the command has written.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <string>
#include <vector>

#include "tests/support/surroundings.h"

namespace seamline::test {

/// FFmpeg, and the encoders for every container.
Obstacle needs_recording_tools();

/// For the commands that the test starts, if it counts their seconds: a GPU makes contexts one at a
/// time, which takes long while other suites run.
void use_software_decoders();

/// What the program prints. It must succeed, and complain of nothing.
std::string judged(const std::vector<std::string>& command);

/// ffprobe's account of each stream, with a count of its frames.
std::string probed(const fs::path& file);

/// What that account holds for a 360 video.
inline constexpr const char* sphere_side_data =
    "side_data_type=Spherical Mapping\nprojection=equirectangular\n";

/// Mono, from the file's time 0.
std::vector<float> sound_of(const fs::path& file, int rate);

/// Paints each frame that passes a pad with its number, in 16 bars of black or white.
class FrameNumbers {
 public:
  static constexpr const char* caps = "video/x-raw,format=I420,width=128,height=64";

  /// Must outlive the element's streaming.
  void paint_output_of(GstElement* source);
  [[nodiscard]] int count() const { return count_; }

  /// The number in each frame that FFmpeg decodes.
  static std::vector<int> read(const fs::path& file);

 private:
  std::atomic<int> count_ = 0;
};

}  // namespace seamline::test

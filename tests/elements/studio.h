// A live stitchmask under GstHarness's test clock, with cameras whose frames show their numbers.
#pragma once

#include <gst/check/gstharness.h>

#include <array>
#include <string>
#include <vector>

#include "tests/elements/pipeline.h"

namespace seamline::test {

inline constexpr std::int64_t millisecond = GST_MSECOND;
inline constexpr std::int64_t second = GST_SECOND;

/// Three square cameras that look 60 degrees apart and see 90, for a panorama of 36x4.
std::string three_camera_rig(const std::string& more_for_last = "", int first_yaw = -60);

/// An RGBA frame of one colour, which is the number plus 1.
GstBuffer* numbered_frame(int number, int side);

/// What a panorama of that rig shows.
struct Shot {
  explicit Shot(const Sample& panorama);

  /// The number in the frame that is seen in this direction; -1 for black.
  [[nodiscard]] int number_at(int yaw) const { return numbers[(yaw + 90) / 5]; }
  /// The same, where no other camera sees.
  [[nodiscard]] int number_from(int camera) const { return number_at(70 * (camera - 1)); }

  std::int64_t time;
  std::int64_t left_at = 0;  ///< On the clock.
  std::array<int, 36> numbers{};
};

class Studio {
 public:
  struct Camera {
    int frames = 30;  ///< In so many seconds.
    int seconds = 1;
    std::int64_t start = 0;
    int side = 8;
    bool on = true;
    int next = 0;

    [[nodiscard]] std::int64_t time_of(int frame) const {
      return start + gst_util_uint64_scale(frame, seconds * second, frames);
    }
    [[nodiscard]] std::int64_t period() const { return seconds * second / frames; }
  };

  /// Each frame reaches the stitcher this long after its timestamp, as the cameras report.
  static constexpr std::int64_t delay = 10 * millisecond;

  /// `properties` are as in a pipeline's description. Cameras say that they run at 30 fps.
  explicit Studio(const std::string& properties = "", const std::string& rig = three_camera_rig());
  Studio(const Studio&) = delete;
  Studio& operator=(const Studio&) = delete;
  ~Studio();

  /// Runs the clock on, and returns the panoramas that come out. With a `step`, the frames of that
  /// much time are handed over at once, which is quicker.
  std::vector<Shot> run(std::int64_t duration, std::int64_t step = 0);

  [[nodiscard]] GstHarness* harness() const { return harnesses_[0]; }
  [[nodiscard]] GObject* element() const { return G_OBJECT(harness()->element); }
  [[nodiscard]] GObject* pad(int camera) const;
  [[nodiscard]] Owned<GstStructure> stats() const;
  [[nodiscard]] Owned<GstStructure> stats(int camera) const;
  /// What has been posted since the last call, as "1 late, 1 lost, warning: ..., qos".
  std::string news();

  std::array<Camera, 3> cameras;

 private:
  void push(int index);
  void wait_until(std::int64_t time, std::vector<Shot>& shots);

  std::array<GstHarness*, 3> harnesses_{};
  std::array<int, 3> sides_{};
  Owned<GstBus> bus_;
  Owned<GstTestClock> clock_;
  std::int64_t now_ = 0;
};

/// A field of a structure as text.
std::string field(const GstStructure* structure, const char* name);

}  // namespace seamline::test

#pragma once

#include <gst/gst.h>

#include <atomic>
#include <cstdint>
#include <optional>

namespace seamline::gst {

/// Times that are further apart than this at the start of a stream are of two clocks.
inline constexpr std::int64_t between_clocks = 3600 * GST_SECOND;

/// An element's clock, on the scale of its frames' running times. The two differ where an
/// application stamps live frames from a clock of its own, such as Unix time.
class LiveClock {
 public:
  explicit LiveClock(GstElement* element) : element_(element) {}

  /// Nothing unless the element is playing: it gets its clock before its base time, and in between
  /// every deadline would seem long past.
  [[nodiscard]] std::optional<std::int64_t> now() const {
    GST_OBJECT_LOCK(element_);
    const bool playing = GST_STATE(element_) == GST_STATE_PLAYING;
    GST_OBJECT_UNLOCK(element_);
    const GstClockTime time = gst_element_get_current_running_time(element_);
    if (!playing || !GST_CLOCK_TIME_IS_VALID(time)) return std::nullopt;
    return static_cast<std::int64_t>(time) + epoch_;
  }

  /// Takes the time of a frame that has just come. If that is of another clock, it becomes now().
  void calibrate(std::int64_t frame_time) {
    const auto present = now();
    if (present && frame_time - *present > between_clocks) epoch_ += frame_time - *present;
  }
  void reset() { epoch_ = 0; }

  /// The element's running time when now() is `time`.
  [[nodiscard]] GstClockTime running_time(std::int64_t time) const {
    const std::int64_t epoch = epoch_;
    return time > epoch ? time - epoch : 0;
  }

 private:
  GstElement* element_;
  std::atomic<std::int64_t> epoch_ = 0;
};

}  // namespace seamline::gst

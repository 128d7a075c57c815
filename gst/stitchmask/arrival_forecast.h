#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace seamline::gst {

/// When the live cameras' next frames are due, so that the element can poll for them. A thread that
/// has slept since the last frame is slow to wake, and finds its caches cold: together, that takes
/// up to half as long as a GPU needs for the frame.
///
/// Times are nanoseconds before the output frame's deadline.
class ArrivalForecast {
 public:
  /// Centred on the time that is forecast.
  static constexpr std::int64_t longest_poll = GST_MSECOND;

  /// A frame was begun at this time. A camera had woken the element, or else the clock.
  void note_frame(std::int64_t time, bool by_clock) {
    std::shift_right(times_.begin(), times_.end(), 1);
    // An element that needed no camera's frame would wake earlier and earlier.
    times_[0] = by_clock && !last_poll_ ? 0 : time;
    last_poll_.reset();
    auto sorted = times_;
    std::ranges::sort(sorted);
    const auto quartile = [&](int n) { return sorted[n * (sorted.size() - 1) / 4]; };
    // Polling would mostly miss cameras that jitter by more.
    const bool is_steady = quartile(1) > 0 && quartile(3) - quartile(1) < longest_poll / 2;
    lead_ = is_steady ? quartile(2) + longest_poll / 2 : 0;
  }

  /// The clock woke the element at this time, and the cameras' frames had not come.
  void note_poll(std::int64_t time) {
    const bool has_clock_stopped = last_poll_ && time >= *last_poll_;
    if (has_clock_stopped || time <= lead_ - longest_poll) lead_ = 0;
    last_poll_ = time;
  }

  /// From when the element should poll.
  [[nodiscard]] std::int64_t lead() const { return lead_; }

 private:
  std::array<std::int64_t, 9> times_{};  ///< Of the last frames.
  std::int64_t lead_ = 0;
  std::optional<std::int64_t> last_poll_;
};

}  // namespace seamline::gst

// Which of a camera's frames goes into each output frame.
#pragma once

#include <gst/base/gstaggregator.h>
#include <gst/video/video.h>

#include <array>
#include <cstdint>
#include <optional>

#include "gst/base/running_time.h"
#include "gst/gobject/owned.h"

namespace seamline::gst {

enum class CameraState { waiting, live, late, lost, disabled };

/// What one output frame asks of a camera. Times are nanoseconds of running time.
struct FrameRequest {
  std::int64_t time;  ///< The output's, less the camera's offset.
  std::int64_t output_period;
  std::int64_t timeout;
  bool live;
};

/// What a camera gives to one output frame.
struct SelectedFrame {
  CameraState state = CameraState::waiting;
  Owned<GstBuffer> buffer;  ///< Null unless it is live or late.
  GstVideoInfo info{};
  std::int64_t skew = 0;     ///< The frame's time less the output's.
  std::uint64_t number = 0;  ///< Counts the frames since the last flush, from 1.
  bool ended = false;        ///< The stream has nothing for this output frame or any after it.
};

/// Takes frames off a pad's queue, and holds the one nearest to the output's time.
///
/// The aggregator runs when every pad has a frame queued. So a frame that may be the right one
/// stays in the queue until all cameras are ready: taking it sooner would mean waiting for the
/// next.
class FrameSelector {
 public:
  explicit FrameSelector(GstAggregatorPad* pad) : pad_(pad) {}

  /// The format of the frames that are queued from now on.
  void set_format(const GstVideoInfo& info) { format_ = info; }
  [[nodiscard]] const std::optional<GstVideoInfo>& format() const { return format_; }

  /// Forgets all frames, and keeps the format.
  void flush() { past_ = {}; }

  /// Passes the frames that are too old. False if a better frame may still come.
  bool catch_up(const FrameRequest& request);
  SelectedFrame pick(const FrameRequest& request);

  /// The frame that was last picked; null for none.
  [[nodiscard]] Owned<GstSample> sample() const;

 private:
  struct Timed {
    Owned<GstBuffer> buffer;
    GstVideoInfo info{};
    GstSegment segment{};  ///< The pad's may be the next chapter's while this frame is held.
    std::int64_t time = 0;
    std::int64_t end = 0;
    std::int64_t period = 0;    ///< When the frame after it is due.
    std::int64_t earliest = 0;  ///< How long before its time it may be shown.
    bool gap = false;
  };

  struct Past {
    std::optional<Timed> held;
    bool shown = false;
    std::int64_t heard = 0;  ///< The time from which the camera counts as silent.
    std::uint64_t taken = 0;
    std::array<std::int64_t, 3> intervals{};  ///< Between the last few frames.
  };

  std::optional<Timed> peek(const FrameRequest& request);
  void take(Timed frame, const FrameRequest& request);
  [[nodiscard]] bool is_better(const Timed& next, const FrameRequest& request) const;

  GstAggregatorPad* pad_;
  std::optional<GstVideoInfo> format_;
  Past past_;
};

}  // namespace seamline::gst

// When each output frame is.
#pragma once

#include <gst/base/gstaggregator.h>

#include <cstdint>
#include <optional>

namespace seamline::gst {

/// One output frame's place in time.
struct OutputFrameTime {
  GstClockTime pts;
  GstClockTime duration;
  GstClockTime stream_time;
  std::int64_t running_time;
  std::int64_t period;  ///< In running time.
};

/// Steps an aggregator's source segment by whole frames. Each time is worked out from the frame's
/// number, so that rounding never adds up.
class OutputTimeline {
 public:
  explicit OutputTimeline(GstAggregator* aggregator) : aggregator_(aggregator) {}

  void set_rate(int frames, int seconds);

  /// The frame to make now; nothing at the end of the segment.
  std::optional<OutputFrameTime> current();
  /// Moves past so many frames, from the one that current() gave, unless a seek has come since.
  void advance(guint64 frames = 1);
  /// Likewise, but to a later running time, from which frames are then counted.
  void restart_at(std::int64_t running_time);

 private:
  /// The position after so many frames from the origin.
  [[nodiscard]] GstClockTime edge(guint64 count) const;
  [[nodiscard]] GstClockTime elapsed(guint64 count) const {
    return gst_util_uint64_scale(count, GST_SECOND * seconds_, frames_);
  }
  [[nodiscard]] GstSegment& segment() const {
    return GST_AGGREGATOR_PAD(aggregator_->srcpad)->segment;
  }

  GstAggregator* aggregator_;
  int frames_ = 25;
  int seconds_ = 1;
  GstClockTime origin_ = 0;
  guint64 count_ = 0;  ///< Frames since the origin.
  /// The segment's position as we left it.
  GstClockTime position_ = GST_CLOCK_TIME_NONE;
};

}  // namespace seamline::gst

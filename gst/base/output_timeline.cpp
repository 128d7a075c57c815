#include "gst/base/output_timeline.h"

#include <algorithm>
#include <cmath>

namespace seamline::gst {

void OutputTimeline::set_rate(int frames, int seconds) {
  if (frames == 0 || (frames == frames_ && seconds == seconds_)) return;
  frames_ = frames;
  seconds_ = seconds;
  position_ = GST_CLOCK_TIME_NONE;
}

GstClockTime OutputTimeline::edge(guint64 count) const {
  const GstSegment& now = segment();
  return now.rate > 0 ? std::min(origin_ + elapsed(count), now.stop)
                      : std::max(origin_ - std::min(origin_, elapsed(count)), now.start);
}

std::optional<OutputFrameTime> OutputTimeline::current() {
  GST_OBJECT_LOCK(aggregator_);
  const GstSegment now = segment();
  const bool forwards = now.rate > 0;
  if (!GST_CLOCK_TIME_IS_VALID(position_) || now.position != position_) {
    position_ = now.position;
    count_ = 0;
    // An unknown time is the greatest number.
    origin_ = !forwards                            ? std::min(position_, now.stop)
              : GST_CLOCK_TIME_IS_VALID(position_) ? std::max(position_, now.start)
                                                   : now.start;
  }
  const GstClockTime first = edge(count_);
  const GstClockTime next = edge(count_ + 1);
  GST_OBJECT_UNLOCK(aggregator_);

  if (!GST_CLOCK_TIME_IS_VALID(origin_) || first == (forwards ? now.stop : now.start)) {
    return std::nullopt;
  }
  const auto [pts, end] = std::minmax(first, next);
  return OutputFrameTime{
      pts, end - pts, gst_segment_to_stream_time(&now, GST_FORMAT_TIME, pts),
      static_cast<std::int64_t>(gst_segment_to_running_time(&now, GST_FORMAT_TIME, first)),
      static_cast<std::int64_t>(std::clamp(elapsed(1) / std::abs(now.rate), 1.0, 1e18))};
}

void OutputTimeline::advance(guint64 frames) {
  GST_OBJECT_LOCK(aggregator_);
  if (segment().position == position_) {
    count_ += frames;
    segment().position = position_ = edge(count_);
  }
  GST_OBJECT_UNLOCK(aggregator_);
}

void OutputTimeline::restart_at(std::int64_t running_time) {
  GST_OBJECT_LOCK(aggregator_);
  GstSegment& now = segment();
  if (now.position == position_) {
    now.position = gst_segment_position_from_running_time(&now, GST_FORMAT_TIME, running_time);
    if (!GST_CLOCK_TIME_IS_VALID(now.position)) now.position = now.rate > 0 ? now.stop : now.start;
  }
  GST_OBJECT_UNLOCK(aggregator_);
}

}  // namespace seamline::gst

#include "gst/base/output_timeline.h"

#include <algorithm>
#include <cmath>

namespace seamline::gst {

bool OutputTimeline::update() {
  GST_OBJECT_LOCK(aggregator_);
  const GstSegment now = own_segment();
  GST_OBJECT_UNLOCK(aggregator_);
  const bool forwards = now.rate > 0;
  if (run_ == 0 || !GST_CLOCK_TIME_IS_VALID(now.position) || now.position != segment_.position) {
    ++run_;
    offset_ = 0;
    // An unknown time is the greatest number.
    origin_ = !forwards                               ? std::min(now.position, now.stop)
              : GST_CLOCK_TIME_IS_VALID(now.position) ? std::max(now.position, now.start)
                                                      : now.start;
  }
  segment_ = now;
  return GST_CLOCK_TIME_IS_VALID(origin_) &&
         position_at(offset_) != (forwards ? now.stop : now.start);
}

GstClockTime OutputTimeline::position_at(GstClockTime offset) const {
  return segment_.rate > 0 ? std::min(origin_ + offset, segment_.stop)
                           : std::max(origin_ - std::min(origin_, offset), segment_.start);
}

GstClockTime OutputTimeline::offset_of(const FrameGrid& grid, GstClockTime offset,
                                       guint64 later) const {
  const GstClockTime start = grid.run_ == run_ ? grid.start_ : 0;
  const guint64 count = gst_util_uint64_scale_ceil(offset - std::min(start, offset), grid.frames_,
                                                   GST_SECOND * grid.seconds_);
  return start + grid.length_of(count + later);
}

OutputFrameTime OutputTimeline::frame_until(GstClockTime end, const FrameGrid& grid) const {
  const GstClockTime first = position_at(offset_);
  const GstClockTime last = position_at(end);
  const GstClockTime pts = std::min(first, last);
  return {
      pts, std::max(first, last) - pts, gst_segment_to_stream_time(&segment_, GST_FORMAT_TIME, pts),
      static_cast<std::int64_t>(gst_segment_to_running_time(&segment_, GST_FORMAT_TIME, first)),
      static_cast<std::int64_t>(std::clamp(grid.period() / std::abs(segment_.rate), 1.0, 1e18))};
}

std::optional<OutputFrameTime> OutputTimeline::frame_of(const FrameGrid& grid) const {
  if (offset_of(grid, offset_) != offset_) return std::nullopt;
  return frame_until(offset_of(grid, offset_, 1), grid);
}

OutputFrameTime OutputTimeline::moment(const FrameGrid& grid) const {
  return frame_of(grid).value_or(frame_until(offset_ + grid.period(), grid));
}

void OutputTimeline::set_rate(FrameGrid& grid, int frames, int seconds,
                              bool from_next_frame) const {
  if (frames == 0 || (frames == grid.frames_ && seconds == grid.seconds_)) return;
  grid.start_ = from_next_frame ? offset_of(grid, offset_) : 0;
  grid.run_ = run_;
  grid.frames_ = frames;
  grid.seconds_ = seconds;
}

void OutputTimeline::make_origin() {
  origin_ = position_at(offset_);
  offset_ = 0;
  ++run_;
}

GstClockTime OutputTimeline::time_to(const FrameGrid& grid, guint64 frame) const {
  return offset_of(grid, offset_ + 1, frame - 1) - offset_;
}

void OutputTimeline::advance(GstClockTime time) {
  GST_OBJECT_LOCK(aggregator_);
  if (own_segment().position == segment_.position) {
    offset_ += time;
    own_segment().position = segment_.position = position_at(offset_);
  }
  GST_OBJECT_UNLOCK(aggregator_);
}

void OutputTimeline::restart_at(std::int64_t running_time) {
  GST_OBJECT_LOCK(aggregator_);
  GstSegment& now = own_segment();
  if (now.position == segment_.position) {
    now.position = gst_segment_position_from_running_time(&now, GST_FORMAT_TIME, running_time);
    if (!GST_CLOCK_TIME_IS_VALID(now.position)) now.position = now.rate > 0 ? now.stop : now.start;
  }
  GST_OBJECT_UNLOCK(aggregator_);
}

}  // namespace seamline::gst

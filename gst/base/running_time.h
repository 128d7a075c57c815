// Running times as signed nanoseconds.
#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <cstdint>

namespace seamline::gst {

/// Running times are kept below this, which leaves room for Unix and NTP time, and durations and
/// offsets within `longest_time`. So sums of a time and a few of the others cannot overflow.
inline constexpr std::int64_t latest_time = std::int64_t{1} << 62;
inline constexpr std::int64_t longest_time = std::int64_t{1} << 60;

/// Negative before the segment's start.
inline std::int64_t running_time_in(const GstSegment& segment, GstClockTime position) {
  guint64 size = 0;
  const int sign = gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, position, &size);
  const guint64 limit = sign > 0 ? latest_time - 1 : longest_time;
  return sign * static_cast<std::int64_t>(std::min(size, limit));
}

/// After a seek, a decoder stamps what is left of the frame before as if it began there. `period`
/// is a whole frame's duration.
inline bool is_rest_of_earlier_frame(const GstBuffer* frame, const GstSegment& segment,
                                     GstClockTime period) {
  return frame->pts == segment.start && frame->pts > 0 && frame->duration > 0 &&
         frame->duration < period / 2;
}

}  // namespace seamline::gst

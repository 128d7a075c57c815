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

/// The times of one output's frames. Each is worked out from the frame's number, so that rounding
/// never adds up.
class FrameGrid {
 public:
  /// In nanoseconds of the stream.
  [[nodiscard]] GstClockTime period() const { return length_of(1); }

 private:
  friend class OutputTimeline;

  [[nodiscard]] GstClockTime length_of(guint64 count) const {
    return gst_util_uint64_scale(count, GST_SECOND * seconds_, frames_);
  }

  int frames_ = 25;
  int seconds_ = 1;
  /// Where its present rate began, from the origin of the timeline's run with this number.
  GstClockTime start_ = 0;
  std::uint64_t run_ = 0;
};

/// Steps an aggregator's source segment through the frames of several grids, which all start at one
/// origin. A grid at a third of another's rate thus has every third of its frames.
class OutputTimeline {
 public:
  explicit OutputTimeline(GstAggregator* aggregator) : aggregator_(aggregator) {}

  /// Call first for each moment. False at the end of the segment.
  bool update();
  /// The frame of the grid that starts at this moment, if one does.
  [[nodiscard]] std::optional<OutputFrameTime> frame_of(const FrameGrid& grid) const;
  /// This moment, as if it began a frame of the grid.
  [[nodiscard]] OutputFrameTime moment(const FrameGrid& grid) const;

  /// With `from_next_frame`, the new rate goes on from where the old one's last frame ends.
  void set_rate(FrameGrid& grid, int frames, int seconds, bool from_next_frame) const;
  /// All grids start at this moment.
  void make_origin();

  /// Nanoseconds from this moment to the start of a grid's frame: 1 is the first that is later.
  [[nodiscard]] GstClockTime time_to(const FrameGrid& grid, guint64 frame) const;
  /// Moves on by such a time, unless a seek has come since update().
  void advance(GstClockTime time);
  /// Likewise, but to a later running time, which becomes the origin.
  void restart_at(std::int64_t running_time);

 private:
  /// The segment's position at this distance from the origin.
  [[nodiscard]] GstClockTime position_at(GstClockTime offset) const;
  /// Of the start of the grid's first frame at or after `offset`, or of one so many later.
  [[nodiscard]] GstClockTime offset_of(const FrameGrid& grid, GstClockTime offset,
                                       guint64 later = 0) const;
  [[nodiscard]] OutputFrameTime frame_until(GstClockTime end, const FrameGrid& grid) const;
  [[nodiscard]] GstSegment& own_segment() const {
    return GST_AGGREGATOR_PAD(aggregator_->srcpad)->segment;
  }

  GstAggregator* aggregator_;
  GstSegment segment_{};  ///< As update() found it, with the position as we left it.
  GstClockTime origin_ = 0;
  GstClockTime offset_ = 0;  ///< Of this moment.
  std::uint64_t run_ = 0;    ///< Counts the origins.
};

}  // namespace seamline::gst

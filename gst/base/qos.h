// Quality of service: which output frames to leave out, so that the others are on time.
#pragma once

#include <gst/base/gstaggregator.h>

#include <cstdint>
#include <optional>

#include "gst/base/live_clock.h"
#include "gst/base/output_timeline.h"
#include "gst/gobject/properties.h"

namespace seamline::gst {

/// Three things make it skip a frame:
///
/// - A sink's QoS event says that the frame would be late.
/// - Live, drawing and pushing have taken so long that the element is behind the clock.
/// - Live, frames pile up in a queue downstream. Waiting until it blocks would not do: a `queue`
///   holds a second of frames, which a slow encoder takes several seconds to work off.
///
/// Times are nanoseconds of running time.
class Qos {
 public:
  /// `pad` is where the frames leave. A request pad posts its messages in its own name.
  Qos(GstAggregator* element, GstPad* pad, const LiveClock& clock)
      : element_(element), pad_(pad), clock_(clock) {}

  /// Takes any event that goes upstream, on any thread.
  void observe(GstEvent* event);
  /// Call these while the source pad's thread is stopped.
  void flush();
  void reset();

  /// How far a live element has fallen behind, if that is too far to catch up by drawing; else 0.
  [[nodiscard]] std::int64_t backlog(const OutputFrameTime& slot) const;

  /// True if the frame is to be left out, which it then reports. If not, draw it, push it, and call
  /// note_pushed().
  /// `held` is the time that already waits inside the element to be pushed.
  bool skips(const OutputFrameTime& slot, std::int64_t held = 0);
  void note_pushed();
  /// Posts a QoS message for frames that are left out, from this one on.
  void report(const OutputFrameTime& slot, std::int64_t jitter, guint64 frames = 1);

 private:
  /// What the sinks have said.
  struct Feedback {
    std::optional<std::int64_t> running_time;
    GstClockTimeDiff lateness = 0;
    double proportion = 1;
    std::int64_t pipeline_latency = 0;  ///< 0 unless a sink waits for the clock.

    [[nodiscard]] bool on_time() const { return running_time && lateness <= 0; }
  };

  struct Load {
    std::optional<OutputFrameTime> last;  ///< The last frame that was drawn.
    std::optional<std::int64_t> began;
    /// The earliest frame that would not have to wait for the work on those before it.
    std::int64_t free_from = 0;
    std::int64_t resume_at = 0;
    std::int64_t taken = 0;  ///< The end of the frame that downstream took last.
    std::int64_t taken_at = 0;
    std::int64_t delay = 0;   ///< What frames had to wait then.
    std::int64_t growth = 0;  ///< Of that delay, frame by frame.
    std::optional<std::int64_t> overloaded_at;
    /// In overload, how far downstream may be behind the clock while frames wait for it.
    std::int64_t slack = 0;
  };

  [[nodiscard]] std::int64_t lateness(const OutputFrameTime& slot) const;
  [[nodiscard]] bool is_overloaded(const OutputFrameTime& slot) const;
  void note_taken(const OutputFrameTime& slot, std::int64_t queued, bool on_time);
  std::int64_t live_jitter(const OutputFrameTime& slot, const Feedback& feedback,
                           std::int64_t held);

  GstAggregator* element_;
  GstPad* pad_;
  const LiveClock& clock_;
  Locked<Feedback> feedback_;
  Load load_;
  guint64 made_ = 0;
  guint64 skipped_ = 0;
};

}  // namespace seamline::gst

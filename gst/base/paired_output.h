// The source pad of an element whose output follows its inputs frame by frame.
#pragma once

#include <gst/video/gstvideoaggregator.h>

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "gst/base/input_pad.h"
#include "gst/base/output_timeline.h"

namespace seamline::gst {

/// What one output frame is made of.
struct Moment {
  /// Each pad with its frame, which may be null.
  std::vector<std::pair<GstVideoAggregatorPad*, SharedFrame>> inputs;
  /// Gives the output its time and its reference timestamps.
  SharedFrame stamp;
  /// Its rate is the one that such moments come at.
  SharedFrame pace;
};

void copy_reference_timestamps(GstBuffer* from, GstBuffer* to);

/// Use it on the source pad's thread, or while that is stopped.
class PairedOutput {
 public:
  explicit PairedOutput(GstAggregator* element) : element_(element) {}

  /// Call when the element starts or is flushed.
  void reset();
  /// Call from negotiated_src_caps. Throws if the caps describe no frame.
  void set_caps(const GstCaps* caps);
  [[nodiscard]] const GstVideoInfo& info() const { return GST_VIDEO_AGGREGATOR(element_)->info; }

  /// Sends this segment on, in place of the aggregator's own.
  void follow(const GstSegment& segment);

  /// Negotiates if need be, and pushes one frame that draw(buffer) has filled, unless QoS skips it.
  /// If the output's caps state another rate than the moment's, it pushes the frames of that rate
  /// that the moment covers.
  GstFlowReturn push(const Moment& moment, const std::function<void(GstBuffer*)>& draw);

  /// The running time of the last moment.
  [[nodiscard]] std::optional<std::int64_t> last_time() const { return last_time_; }
  /// For peek_next_sample: the pad's part in the frame that is being drawn.
  [[nodiscard]] Owned<GstSample> sample(GstAggregatorPad* pad) const;

 private:
  bool negotiate(const Moment& moment);
  GstFlowReturn push_at(std::int64_t time, std::int64_t length,
                        const std::function<void(GstBuffer*)>& draw);

  GstAggregator* element_;
  std::optional<GstSegment> followed_;
  std::optional<std::int64_t> last_time_;
  const Moment* moment_ = nullptr;
  /// Times at the output's rate are worked out from a count, so that rounding never adds up.
  std::int64_t origin_ = 0;
  guint64 count_ = 0;
};

}  // namespace seamline::gst

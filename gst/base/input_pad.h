// A sink pad of an element whose output follows its inputs frame by frame.
#pragma once

#include <gst/video/gstvideoaggregator.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "gst/gobject/element_type.h"
#include "gst/gobject/owned.h"

namespace seamline::gst {

/// Times are nanoseconds of running time.
struct InputFrame {
  Owned<GstBuffer> buffer;  ///< Null for a gap.
  GstVideoInfo info;
  GstSegment segment;
  std::int64_t time = 0;
  std::int64_t length = 0;  ///< 0 if neither the buffer nor the caps state one.
  /// The usual time from one frame to the next, as measured. `length` until it has been.
  std::int64_t step = 0;
  bool is_first = false;
};
using SharedFrame = std::shared_ptr<const InputFrame>;

/// The base class's `info` describes the frame that was last used, or else the first caps.
class InputPad {
 public:
  using Instance = GstVideoAggregatorPad;
  using Class = GstVideoAggregatorPadClass;
  using Type = ElementType<InputPad>;

  static GType type();
  static void class_init(Class* klass);
  explicit InputPad(Instance* instance) : pad_(instance) {}

  /// Takes the caps of the frames that are queued from now on. Throws if they describe none.
  void set_caps(const GstCaps* caps);
  /// Nanoseconds to add to the timestamps.
  void set_offset(std::int64_t offset);

  /// The earliest frame that has not been taken; null until one has come.
  SharedFrame next();
  /// The frame after that. The aggregator runs when every pad has a frame queued, so from this call
  /// on it waits for that one.
  SharedFrame after_next();
  /// Makes next() the last taken.
  void take();
  /// Takes all frames up to this time.
  void take_until(std::int64_t time);
  [[nodiscard]] SharedFrame last_taken() const;

  /// The last taken, if it still stands at this time by the pad's properties. Never a gap.
  SharedFrame standing_at(std::int64_t time);
  [[nodiscard]] bool repeats_after_eos() const;
  /// True if no frame is queued, and none will come.
  [[nodiscard]] bool is_eos() const;
  /// True if all frames have been taken too.
  [[nodiscard]] bool has_ended() const;

 private:
  struct Past {
    SharedFrame held;  ///< Off the queue, and not yet taken.
    SharedFrame taken;
    SharedFrame latest;  ///< The last off the queue that was no gap.
    std::deque<std::int64_t> intervals;
  };

  [[nodiscard]] GstAggregatorPad* queue() const { return GST_AGGREGATOR_PAD(pad_); }
  SharedFrame peek();
  void hold_next();

  GstVideoAggregatorPad* pad_;
  /// A flush comes on the input's thread. Recursive, for handlers of `buffer-consumed`.
  mutable std::recursive_mutex mutex_;
  GstVideoInfo format_{};
  std::int64_t offset_ = 0;
  Past past_;
};

/// False until the pad's first caps have come.
bool has_caps(const GstVideoAggregatorPad* pad);

}  // namespace seamline::gst

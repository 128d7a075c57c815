#pragma once

#include <gst/base/gstaggregator.h>
#include <gst/video/video.h>

#include <atomic>
#include <mutex>

#include "gst/base/pad_queue.h"
#include "gst/gobject/owned.h"

namespace seamline::gst {

/// stereossd's request pad `picture`. It has the events of `src`, and pushes on a thread of its
/// own, so that both pads' sinks can preroll without queues.
class PicturePad {
 public:
  /// A frame to draw.
  struct Output {
    Owned<GstBuffer> buffer;  ///< Null if none is wanted.
    GstVideoInfo info;
  };

  explicit PicturePad(GstAggregator* element);

  /// Null if there is one already.
  GstPad* request(GstPadTemplate* pad_template);
  void release(GstPad* pad);
  /// Call from the element's stop().
  void stop();

  // These two are for the thread of `src`.

  /// Waits until downstream has taken the last frame, negotiates if need be, and gives the next.
  /// `left` has the camera's format, and `depth` the size and rate. Throws if downstream takes
  /// none.
  Output next_frame(const GstVideoInfo& left, const GstVideoInfo& depth, bool prefer_cuda);
  /// The frame leaves when the next one of `src` does, so after the same events.
  void push_with_depth(Owned<GstBuffer> frame) { pending_ = std::move(frame); }

 private:
  [[nodiscard]] Owned<GstPad> pad() const;
  bool wait_until_idle();
  void negotiate(GstPad* pad, const GstVideoInfo& wanted, bool prefer_cuda);
  void push_pending();
  void follow(GstEvent* event);
  /// Pushes the sticky events of `src` that the pad lacks, but for the caps.
  void catch_up(GstPad* pad) const;
  void drop_pool();

  GstAggregator* element_;
  mutable std::mutex mutex_;
  Owned<GstPad> pad_;
  Owned<GstBufferPool> pool_;
  Owned<GstBuffer> pending_;
  GstVideoInfo wanted_{};  ///< What the caps were chosen for.
  GstVideoInfo info_{};
  std::atomic<GstFlowReturn> flow_ = GST_FLOW_OK;
  PadQueue queue_;
};

}  // namespace seamline::gst

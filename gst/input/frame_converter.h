#pragma once

#include <gst/video/video.h>

#include <functional>
#include <string>

#include "gst/input/stage.h"

namespace seamline::gst {

/// Makes decoded frames progressive, fully labelled, and of a format that the stitcher reads and
/// that loses the least. Frames that are so already pass untouched, in either kind of memory.
class FrameConverter : public Stage {
 public:
  /// `packets` is the pad by which the stream enters its decoder.
  FrameConverter(GstBin* parent, GstPad* packets,
                 std::function<void(const std::string& reason)> failed);

 private:
  GstFlowReturn take_buffer(Owned<GstBuffer> frame) override;
  bool take_event(Owned<GstEvent> event) override;
  [[nodiscard]] Owned<GstCaps> acceptable() const override;
  [[nodiscard]] Owned<GstCaps> labelled(const GstCaps* frames) const;

  GstPad* packets_;
  std::function<void(const std::string&)> failed_;
  Owned<GstCaps> caps_;  ///< Of the frames that come in, with their labels.
  GstVideoFormat format_ = GST_VIDEO_FORMAT_UNKNOWN;
  gsize frame_bytes_ = 0;
};

}  // namespace seamline::gst

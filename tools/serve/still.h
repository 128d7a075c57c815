// Single frames, for snapshots and for calibration. These wait, so they are not for the main loop.
#pragma once

#include <gst/video/video.h>

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "gst/gobject/owned.h"
#include "seamline/frame.h"

namespace seamline::serve {

/// A picture in RGBx, in host memory.
class Still {
 public:
  Still(int width, int height);
  /// Of raw video in any format and memory.
  explicit Still(GstSample* sample);

  [[nodiscard]] Frame frame();
  /// `type` is "image/jpeg" or "image/png".
  [[nodiscard]] std::string encode(const char* type) const;

 private:
  GstVideoInfo info_{};
  std::vector<std::uint8_t> pixels_;
};

/// Takes the next frame that passes a pad.
class FrameGrab {
 public:
  explicit FrameGrab(GstPad* pad);
  FrameGrab(const FrameGrab&) = delete;
  FrameGrab& operator=(const FrameGrab&) = delete;
  ~FrameGrab() { gst_pad_remove_probe(pad_.get(), probe_); }

  /// Once. Nothing if no frame comes in a few seconds.
  std::optional<Still> wait();

 private:
  gst::Owned<GstPad> pad_;
  std::future<gst::Owned<GstSample>> sample_;
  gulong probe_;
};

}  // namespace seamline::serve

// `--start`.
#pragma once

#include <gst/gst.h>
#include <atomic>
#include <utility>
#include <vector>

namespace seamline::stitch {

/// Has the streams begin at a later time of the recordings, as their running time 0.
///
/// Files with an index are sought. Any other input is decoded from its start, which takes longer
/// but never misses a frame.
class LateStart {
 public:
  /// `outputs` are the source pads that the views and the sound leave by, with a view first. Must
  /// outlive the pipeline's streaming.
  LateStart(GstElement* stitch, const std::vector<GstPad*>& outputs, double seconds);

  /// Call regularly. Once the cameras are open it lets the streams go.
  void proceed();

 private:
  [[nodiscard]] bool can_seek() const;

  GstElement* stitch_;
  GstClockTime start_;
  std::vector<std::pair<GstPad*, gulong>> holds_;
  std::atomic<bool> is_open_ = false;
};

}  // namespace seamline::stitch

#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "core/stereo/stereo_rig.h"
#include "gst/input/media_input.h"

namespace seamline::depth {

/// Opens the cameras in a stereossd's pipeline, and links them to `left` and `right`. One that
/// fails posts an error. Destroy it after the pipeline has stopped.
class Cameras {
 public:
  void add(GstElement* stereo, const std::vector<std::string>& cameras);
  /// Makes it an error, at the first frame, if a single input does not hold both of the pictures.
  void expect_both_in_one(GstElement* stereo, RectifiedRig rig) const;
  /// The name of the first live camera whose stream has ended, or "".
  [[nodiscard]] std::string first_to_end() const;

 private:
  void watch_for_end(GstPad* frames, int side);

  std::vector<std::string> names_;
  std::atomic<int> first_to_end_ = -1;
  gst::Owned<GstObject> pipeline_;  ///< The inputs take themselves out of it.
  std::deque<gst::MediaInput> inputs_;
};

}  // namespace seamline::depth

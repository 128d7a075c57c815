// Two rendered cameras that stand apart and are exposed differently, into a stitchmask named `s`.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "tests/elements/harness.h"
#include "tests/elements/stitching.h"

namespace seamline::test {

inline constexpr const char* spread_rig = R"({"version": 1,
  "output": {"size": [320, 160], "fov": 160},
  "cameras": [
    {"size": [320, 240], "lens": {"model": "equidistant", "fov": 110}, "rotation": {"yaw": -35},
     "position": [-0.04, 0, 0]},
    {"size": [320, 240], "lens": {"model": "equidistant", "fov": 110}, "rotation": {"yaw": 35},
     "position": [0.04, 0, 0]}]})";

/// From a pad of `s` to an appsink of the pad's name.
inline std::string branch_of(const std::string& pad, const std::string& caps = "") {
  return " s." + pad + " ! capsfilter name=caps_" + pad + " caps=video/x-raw,format=RGBA" + caps +
         " ! appsink sync=false name=" + pad;
}

class TwoCameras : public Pipeline {
 public:
  /// Every correction is on. `rest` has properties of `s`, and then branches. `source` has those of
  /// the cameras, which run at 30 fps.
  TwoCameras(const std::string& rest, const std::string& source)
      : Pipeline("stitchmask name=s blend=multiband exposure=auto seam=adaptive parallax=auto " +
                 rest + " rigtestsrc name=left " + source +
                 " ! s.sink_0 rigtestsrc camera=1 gain=0.7 " + source + " ! s.sink_1") {
    set_rig_everywhere(*this, spread_rig);
  }
  TwoCameras(const TwoCameras&) = delete;
  TwoCameras& operator=(const TwoCameras&) = delete;
  ~TwoCameras() { gst_element_set_state(get(), GST_STATE_NULL); }

  /// Calls `act` with the number of each frame that leaves `src`. With recordings, the next frame
  /// waits for it.
  void after_each_frame(std::function<void(int)> act) {
    act_ = std::move(act);
    gst_pad_add_probe(
        adopt(gst_element_get_static_pad(element("s"), "src")).get(), GST_PAD_PROBE_TYPE_BUFFER,
        [](GstPad*, GstPadProbeInfo*, gpointer self) {
          auto& cameras = *static_cast<TwoCameras*>(self);
          cameras.act_(cameras.frames_++);
          return GST_PAD_PROBE_OK;
        },
        this, nullptr);
  }

 private:
  std::function<void(int)> act_;
  int frames_ = 0;
};

inline bool are_same_pictures(const std::vector<Sample>& a, const std::vector<Sample>& b) {
  const auto pixels = [](const Sample& frame) { return frame.plane(); };
  return std::ranges::equal(a, b, {}, pixels, pixels);
}

}  // namespace seamline::test

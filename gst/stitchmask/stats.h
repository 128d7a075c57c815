// What stitchmask tells the operator: the `stats` property, and the cameras' messages.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "core/stitch/motion/alignment_watch.h"
#include "gst/base/frame_selector.h"

namespace seamline::gst {

/// The streaming thread writes, and any thread may read.
class StitchStats {
 public:
  explicit StitchStats(GstElement* element) : element_(element) {}

  void reset(int inputs);
  void set_properties(Owned<GstStructure> in_force);

  /// Takes a frame for each input, and posts a message for each whose state has changed.
  /// Frames are repeated or dropped only from one moment that `is_shown` to the next.
  void count_selection(std::span<const SelectedFrame> selection, GstClockTime running_time,
                       bool is_shown);
  void count_render(GstClockTime time, std::span<const double> gains);
  void count_skips(guint64 frames);
  void count_copy();
  /// Posts a message for programs, and a warning for people.
  void post_misalignment(const Misalignment& moved, int input, bool is_corrected,
                         GstClockTime running_time) const;

  [[nodiscard]] std::uint64_t frames() const;
  /// True if the input's frames are in the picture.
  [[nodiscard]] bool is_showing(int input) const;
  /// The time that this share of the recent frames were rendered within.
  [[nodiscard]] GstClockTime render_time(double share) const;
  [[nodiscard]] Owned<GstStructure> structure() const;

 private:
  struct Camera {
    CameraState state = CameraState::waiting;
    gint64 skew = 0;
    guint64 number = 0;  ///< Of its last frame.
    guint64 repeated = 0;
    guint64 dropped = 0;
    double gain = 1;
  };

  struct Counts {
    guint64 frames = 0;
    guint64 skipped = 0;
    guint64 copied = 0;
    std::vector<GstClockTime> render_times;  ///< A ring.
    std::vector<Camera> cameras;
    Owned<GstStructure> properties;
  };

  GstElement* element_;
  mutable std::mutex mutex_;
  Counts counts_;
};

}  // namespace seamline::gst

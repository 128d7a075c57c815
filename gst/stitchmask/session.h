// stitchmask from start to stop: from the cameras' queues to one panorama after another.
#pragma once

#include <atomic>
#include <map>

#include "gst/base/output_timeline.h"
#include "gst/memory/mapped_frames.h"
#include "gst/stitchmask/camera_pad.h"
#include "gst/stitchmask/mouse_steering.h"
#include "gst/stitchmask/settings.h"
#include "gst/stitchmask/stats.h"
#include "gst/stitchmask/stitcher_builder.h"

namespace seamline::gst {

/// What a session shares with the application's threads.
struct StitchControls {
  explicit StitchControls(GstElement* element)
      : stats(element), timeline(GST_AGGREGATOR(element)) {}

  Locked<StitchMaskSettings> settings;
  std::atomic<bool> settings_changed = false;
  std::atomic<bool> rig_changed = false;
  std::atomic<bool> flushed = false;
  Locked<std::shared_ptr<const Rig>> rig;         ///< The one in force; null while stopped.
  Locked<std::optional<SteeredPicture>> picture;  ///< None while there is no plan.
  /// Reported on top of the aggregator's latency, which ends when rendering starts.
  std::atomic<GstClockTime> render_allowance = 0;
  StitchStats stats;
  OutputTimeline timeline;
};

/// Use it from one thread at a time. What it throws ends the stream.
class StitchSession {
 public:
  /// The accelerator must stay open for as long as this lives.
  StitchSession(Accelerator& accelerator, StitchControls& controls, std::shared_ptr<const Rig> rig);
  StitchSession(const StitchSession&) = delete;
  StitchSession& operator=(const StitchSession&) = delete;
  ~StitchSession();

  void set_input(CameraPad& camera, const GstCaps* caps);
  /// Null until a camera has caps.
  Owned<GstCaps> choose_output();
  void set_output(const GstCaps* caps);

  /// Makes the next frame, if the cameras are ready or `timed_out`. It may be null with any flow.
  GstFlowReturn make_frame(bool timed_out, Owned<GstBuffer>& frame);

 private:
  using Cameras = std::vector<CameraPad::Reference>;

  [[nodiscard]] GstAggregator* aggregator() const { return GST_AGGREGATOR(element_); }
  [[nodiscard]] bool negotiated() const { return output_.finfo != nullptr; }
  /// A fault that would stop a recording only gives a warning on air.
  [[nodiscard]] bool on_air() const { return live_ && controls_.stats.frames() > 0; }

  void follow_settings();
  void order_plan(int width, int height);
  void adopt_plan(bool wait);
  void steer();
  [[nodiscard]] bool needs_rgba() const;

  /// The earliest of the queued frames, with their offsets.
  [[nodiscard]] std::optional<std::int64_t> first_time(const Cameras& cameras,
                                                       const OutputFrameTime& slot) const;
  /// Each moves the timeline on if the slot is too early, and then returns true.
  bool move_to_first_frame(const Cameras& cameras, const OutputFrameTime& slot);
  bool move_to_present(const OutputFrameTime& slot);

  /// A pick for each of the rig's inputs.
  std::vector<SelectedFrame> select_frames(const Cameras& cameras, const OutputFrameTime& slot);
  bool fits(CameraPad& camera, const GstVideoInfo& frames);
  GstFlowReturn render(const std::vector<SelectedFrame>& selection, const OutputFrameTime& slot,
                       Owned<GstBuffer>& frame);
  ConstFrame read_input(int input, const SelectedFrame& pick, MappedFrames& access);
  void draw(std::span<const std::optional<ConstFrame>> inputs, const Frame& output, Stream stream);
  [[nodiscard]] std::vector<double> gains() const;
  void update_latency(const Cameras& cameras);

  Accelerator& accelerator_;
  GstElement* element_;
  StitchControls& controls_;
  StitchMaskSettings settings_;  ///< As last ordered.
  std::shared_ptr<const Rig> rig_;
  StitcherBuilder planner_;
  std::unique_ptr<StitcherBuilder::Plan> plan_;
  double fov_ = 0;  ///< The last one that the plan took.
  bool fov_refused_ = false;
  GstVideoInfo output_{};
  GstVideoColorimetry stitched_colours_{};  ///< What the cameras are blended in.
  bool live_ = false;
  GstClockTime latency_ = GST_CLOCK_TIME_NONE;
  std::string refusal_;                    ///< The standing warning about the settings.
  std::map<int, std::string> complaints_;  ///< The standing warning about each input.
};

}  // namespace seamline::gst

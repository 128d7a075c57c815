// stitchmask from start to stop: from the cameras' queues to one moment's frames after another.
#pragma once

#include <map>

#include "gst/stitchmask/camera_pad.h"
#include "gst/stitchmask/frame_drawer.h"
#include "gst/stitchmask/stitch_setup.h"

namespace seamline::gst {

/// Use it from one thread at a time. What it throws ends the stream.
class StitchSession {
 public:
  /// The accelerator must stay open for as long as this lives.
  StitchSession(Accelerator& accelerator, StitchControls& controls);

  void set_input(CameraPad& camera, const GstCaps* caps);

  /// Makes and sends the frames of the next moment, if the cameras are ready or `timed_out`.
  GstFlowReturn make_frames(bool timed_out);

 private:
  using Cameras = std::vector<CameraPad::Reference>;

  /// A time at which a view has a frame, or the analysis takes one.
  struct Moment {
    OutputFrameTime time;
    bool is_analysed;
    std::vector<DueFrame> frames;  ///< With no buffers yet.
  };

  [[nodiscard]] GstAggregator* aggregator() const { return GST_AGGREGATOR(element_); }
  [[nodiscard]] bool on_air() const { return controls_.on_air; }
  [[nodiscard]] FrameRequest request_for(const CameraPad& camera,
                                         const OutputFrameTime& time) const;

  void begin(const Cameras& cameras, const GstVideoInfo& lead);
  /// The grids of the views that are being drawn, and the cameras' own where that counts too.
  [[nodiscard]] std::vector<const FrameGrid*> grids();
  [[nodiscard]] bool analyses_every_frame() const;
  void set_up_following();
  void pass_detections(const std::vector<SelectedFrame>& selection);
  Moment moment();
  void advance(std::int64_t at_least = 0);

  /// The earliest of the queued frames, with their offsets.
  [[nodiscard]] std::optional<std::int64_t> first_time(const Cameras& cameras,
                                                       const OutputFrameTime& slot) const;
  /// Each moves the timeline on if the moment is too early, and then returns true.
  bool move_to_first_frame(const Cameras& cameras, const OutputFrameTime& slot);
  bool move_to_present(const Moment& moment);

  /// A frame for each of the rig's inputs.
  std::vector<SelectedFrame> select_frames(const Cameras& cameras, const OutputFrameTime& slot);
  bool fits(CameraPad& camera, const GstVideoInfo& frames);
  /// Gives buffers to the frames that are to be drawn, and removes the others.
  void choose_frames(std::vector<DueFrame>& frames);
  [[nodiscard]] std::int64_t lateness_of_opening(const OutputFrameTime& slot) const;
  void render(FrameDrawer& drawer, const std::vector<SelectedFrame>& selection, Moment& moment);
  /// Once a moment is drawn: moves the timeline on, and drops its frames if they came too late.
  void pass_moment(Moment& moment, const OutputFrameTime& slot);
  void send(std::vector<DueFrame>& frames);
  [[nodiscard]] GstFlowReturn combined_flow();
  [[nodiscard]] std::vector<double> gains() const;
  void update_latency(const Cameras& cameras);

  Accelerator& accelerator_;
  GstElement* element_;
  StitchControls& controls_;
  OutputTimeline timeline_;
  FrameGrid camera_grid_;  ///< At the rate of the fastest camera that is there at the start.
  StitchSetup setup_;
  std::optional<FrameDrawer> drawer_;  ///< Once a camera has caps.
  bool live_ = false;
  bool has_started_anew_ = false;
  GstClockTime camera_timeout_ = 0;
  GstClockTime latency_ = GST_CLOCK_TIME_NONE;
  std::vector<std::uint64_t> detected_frames_;  ///< For each input, the last one that was read.
  std::map<int, std::string> complaints_;       ///< The standing warning about each input.
};

}  // namespace seamline::gst

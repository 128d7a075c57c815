#pragma once

#include <list>

#include "gst/stitchmask/controls.h"
#include "gst/stitchmask/view_stream.h"

namespace seamline::gst {

/// Keeps the analysis and the views in step with the pads, their caps and the settings. Use it on
/// the element's thread. What it throws ends the stream.
class StitchSetup {
 public:
  /// The accelerator must stay open for as long as this lives.
  StitchSetup(Accelerator& accelerator, StitchControls& controls);
  StitchSetup(const StitchSetup&) = delete;
  StitchSetup& operator=(const StitchSetup&) = delete;
  ~StitchSetup();

  /// Call before each moment, once a camera has caps. A recording waits for a change, so that it
  /// takes effect at the same frame every time. On air the old picture goes on meanwhile.
  void update(const OutputTimeline& timeline, bool live);

  /// Gives the analysis the settings for a rig that moves, which need nothing built.
  void follow_steadying();
  /// Call after each analysed frame. It tells of cameras that have moved, and has them turned back.
  void follow_alignment(GstClockTime running_time);

  [[nodiscard]] const Rig& rig() const { return *rig_.rig; }
  /// True if another rig is on its way.
  [[nodiscard]] bool has_new_rig() const { return controls_.accepted_rig().rig != rig_.rig; }
  /// Null before the first update().
  [[nodiscard]] RigAnalysis* analysis() const { return stitch_.analysis.get(); }
  std::list<ViewStream>& views() { return views_; }

  /// True if the element goes at its views' pace: with files, and with one view. Live views that
  /// have company drop their frames instead.
  [[nodiscard]] bool waits_for_views(bool live) const;
  /// Returns when they have pushed all that they were given, unless that no longer holds.
  void wait_for_views(bool live);

 private:
  bool follow_pads();
  void negotiate(const OutputTimeline& timeline, bool live);
  void follow_rig();
  void request_build();
  void adopt(StitcherBuilder::Result result);
  void refuse_failures(const StitcherBuilder::Result& result);
  void refuse_view(ViewStream& view, const std::exception_ptr& failure, const ViewConfig* asked);
  void publish_settings();

  Accelerator& accelerator_;
  GstElement* element_;
  StitchControls& controls_;
  LoadedRig rig_;                               ///< In force.
  LoadedRig wanted_rig_;                        ///< As last requested.
  std::shared_ptr<const Rig> last_correction_;  ///< That was asked for.
  std::uint64_t settings_version_ = 0;
  std::uint64_t rig_version_ = 0;
  bool is_published_ = false;
  StitcherBuilder builder_;
  std::optional<StitcherBuilder::Request> requested_;
  StitcherBuilder::Stitch stitch_;
  std::list<ViewStream> views_;
  int next_number_ = 0;
};

}  // namespace seamline::gst

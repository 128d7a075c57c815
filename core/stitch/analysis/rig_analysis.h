#pragma once

#include <memory>
#include <optional>

#include "core/runtime/side_stream.h"
#include "core/stitch/analysis/change_finder.h"
#include "core/stitch/analysis/gain_solver.h"
#include "core/stitch/analysis/parallax_matcher.h"
#include "core/stitch/analysis/seam_finder.h"
#include "core/stitch/analysis/seam_maps.h"
#include "core/stitch/motion/rig_motion.h"
#include "core/stitch/play/play_finder.h"
#include "core/stitch/render/strip_renderer.h"

namespace seamline {

/// Those whose input has a frame.
CameraSet live_cameras_of(const Rig& rig, Inputs inputs);

/// All that is made from a rig's frames once, however many views read it: the cameras' pyramid, the
/// strips, and what the stages find in them. No view changes any of it.
///
/// The stages run beside the drawing of a frame, and their results are in force from the next.
class RigAnalysis {
 public:
  /// `settings` are resolved, and suit the plan. `side_queue` is where the stages run; null gives
  /// the back end's own.
  RigAnalysis(std::shared_ptr<const StitchPlan> plan, const StitchSettings& settings, Stream stream,
              std::unique_ptr<kernels::SideQueue> side_queue = nullptr);

  [[nodiscard]] const std::shared_ptr<const StitchPlan>& plan() const { return plan_; }
  [[nodiscard]] const StitchSettings& settings() const { return settings_; }
  /// False if frames teach it nothing.
  [[nodiscard]] bool learns() const { return has_stages() || motion_.learns(); }
  /// Those that work on the strips.
  [[nodiscard]] bool has_stages() const {
    return gains_.is_measuring() || parallax_ || seam_finder_;
  }

  /// Live, nothing waits for the stages: if they are late, older results stay and frames go unseen.
  void set_live(bool live) { live_ = live; }
  [[nodiscard]] bool is_live() const { return live_; }
  /// Forgets all results at the next frame, but for gains that are held.
  void restart() {
    must_forget_ = true;
    if (play_) play_->restart();
  }
  /// Puts the stages' last results in force, if they are ready or are to be waited for.
  void apply_results(Stream stream);
  /// Live on a GPU, after end_frame(): gives the stages a moment to finish, and lays the maps of
  /// their results. False if the next frame has to.
  bool catch_up(Stream stream);
  /// Takes over the results that another has in force. Call it before the first frame. It waits for
  /// the stream, which must be ordered after the other's last frame.
  void continue_from(const RigAnalysis& previous, Stream stream);

  /// The frames must stay as they are until the stream has done all that is queued up to
  /// end_frame(). Without a time they are only drawn, and not analysed.
  void begin_frame(Inputs inputs, std::optional<double> seconds, Stream stream);
  void end_frame(Stream stream);

  // Of the last frame that has begun. The strips and their differences are made when they are first
  // asked for, which must be before end_frame().
  [[nodiscard]] const CameraSet& live_cameras() const { return live_cameras_; }
  [[nodiscard]] const kernels::PhotometricCorrection* corrections() const {
    return gains_.corrections();
  }
  /// It changes whenever the seam maps do.
  [[nodiscard]] std::uint64_t geometry_version() const { return geometry_version_; }
  RigMotion& motion() { return motion_; }
  /// As RigMotion's.
  [[nodiscard]] const std::optional<kernels::Axes>& pose() const { return motion_.pose(); }
  /// Starts or stops finding the play. While it does, the stream must have finished each frame
  /// before the next begins.
  void follow_play(bool follows, Stream stream);
  /// Null unless it does.
  [[nodiscard]] play::PlayFinder* play() const { return play_.get(); }
  CameraPyramid& cameras() { return cameras_; }
  const SeamMaps& seam_maps(Stream stream);
  /// With the results in force. The plan must have strips, and the settings a use for them.
  kernels::StripPictures strips(Stream stream);
  /// The strips' second cameras less their first. At least this many planes are made.
  const kernels::Pyramid& differences(int planes, Stream stream);

  /// Of the last frame, which must have finished.
  [[nodiscard]] std::vector<Gain> gains() const { return gains_.gains(); }

 private:
  [[nodiscard]] kernels::Pyramid disparities() const;
  void start_analysis(Stream stream);
  /// Which of them run in a round.
  struct Stages {
    bool gains;
    bool parallax;
    bool path;
  };
  [[nodiscard]] Stages stages_due(double seconds) const;
  void analyse(kernels::StripPictures pictures, double seconds, Stages stages, Stream stream);
  void converge(double seconds, Stream stream);
  void apply_stages();
  void forget(Stream stream);
  void await_results(Stream stream);
  void update_maps(Stream stream);
  void outdate_maps(const kernels::DueRows& rows = {});

  std::shared_ptr<const StitchPlan> plan_;
  StitchSettings settings_;
  bool live_ = false;
  bool must_forget_ = false;
  int rounds_ = 0;  ///< Of analysis whose results have been applied, up to those of converging.

  CameraPyramid cameras_;
  CameraSet live_cameras_;
  std::optional<StripRenderer> strip_renderer_;
  OwnedPyramid differences_;
  SeamMaps seam_maps_;
  std::uint64_t geometry_version_ = 1;
  /// Of the strips, where the maps are out of date.
  std::optional<kernels::DueRows> unmapped_rows_{std::in_place};

  // Of this frame.
  std::optional<double> seconds_;
  std::optional<double> unanalysed_seconds_;
  std::optional<kernels::StripPictures> strips_;
  int made_differences_ = 0;

  RigMotion motion_;
  /// Shared with the analyses of the same plan, of which only one is in use.
  std::shared_ptr<play::PlayFinder> play_;
  GainSolver gains_;
  std::optional<ChangeFinder> change_finder_;  ///< For the next two.
  std::optional<ParallaxMatcher> parallax_;
  std::optional<SeamFinder> seam_finder_;
  /// Which of the two pictures of strips the stages are reading, if they are at work.
  std::optional<int> analysed_picture_;
  int picture_ = 0;
  bool must_await_results_ = false;  ///< Only the maps' stream has waited for them so far.
  // The last times at which the gains were measured, and at which seams and parallax were sought.
  double measured_seconds_ = -HUGE_VAL;
  double searched_seconds_ = -HUGE_VAL;
  // Last, so that their work ends before the rest goes.
  SideStream map_stream_;
  SideStream gain_stream_;
  std::unique_ptr<kernels::SideQueue> side_queue_;
};

}  // namespace seamline

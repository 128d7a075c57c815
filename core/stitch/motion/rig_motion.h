#pragma once

#include "core/stitch/motion/alignment_watch.h"
#include "core/stitch/motion/stabiliser.h"

namespace seamline {

/// The part of the analysis that follows how the rig moves: as a whole, and camera against camera.
/// Its parts are made when the settings first need them.
class RigMotion {
 public:
  explicit RigMotion(std::shared_ptr<const StitchPlan> plan) : plan_(std::move(plan)) {}

  /// From the next frame on.
  void set(const Steadying& settings);
  [[nodiscard]] bool tracks() const {
    return settings_.stabilize != Stabilize::off || settings_.horizon_lock;
  }
  /// Has scene_pose() found for each frame, even if no view is steadied.
  void set_measuring(bool measuring);
  [[nodiscard]] bool measures() const { return tracks() || measuring_; }
  /// False if frames teach it nothing.
  [[nodiscard]] bool learns() const { return measures() || (settings_.watch_alignment && watch_); }

  /// The next frame's pose is the scene's.
  void restart();
  void continue_from(const RigMotion& previous);

  /// Finds the frame's pose, as RotationTracker::track() does.
  void begin_frame(CameraPyramid& cameras, const CameraSet& live, std::optional<double> seconds,
                   Stream stream, const std::function<void()>& meanwhile);
  void end_frame(CameraPyramid& cameras, const CameraSet& live, std::optional<double> seconds,
                 Stream stream);

  /// The rig's axes in the steady frame, which views look in. Nothing if that is the rig's own.
  [[nodiscard]] const std::optional<kernels::Axes>& pose() const { return pose_; }
  /// The rig's axes in the scene, which are as they were in the first frame that was measured.
  [[nodiscard]] const kernels::Axes& scene_pose() const { return scene_pose_; }
  /// False if pose() was given or held, and not found in the frame.
  [[nodiscard]] bool is_pose_measured() const { return is_pose_measured_; }
  /// These two are AlignmentWatch's.
  std::vector<Misalignment> take_news() {
    return watch_ ? watch_->take_news() : std::vector<Misalignment>();
  }
  [[nodiscard]] const std::shared_ptr<const Rig>& corrected_rig() const {
    return watch_ ? watch_->corrected_rig() : plan_->rig;
  }

 private:
  std::shared_ptr<const StitchPlan> plan_;
  Steadying settings_;
  /// Shared with the analyses before and after, of which only one is in use.
  std::shared_ptr<RotationTracker> tracker_;
  std::shared_ptr<AlignmentWatch> watch_;
  Stabiliser stabiliser_;
  std::optional<kernels::Axes> pose_;
  bool is_pose_measured_ = false;
  bool measuring_ = false;
  kernels::Axes scene_pose_ = unturned;
};

}  // namespace seamline

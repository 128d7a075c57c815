#include "core/stitch/motion/rig_motion.h"

#include <algorithm>

#include "core/rig/ground.h"

namespace seamline {

void RigMotion::set(const Steadying& settings) {
  const bool has_tracked = tracks();
  settings_ = settings;
  if (measures() && !tracker_) tracker_ = std::make_shared<RotationTracker>(*plan_);
  if (tracks() && !has_tracked) restart();
  // Between cameras that stand apart, a wall beside the rig looks just like a knock.
  if (settings.watch_alignment && !watch_ && plan_->cameras.size() > 1 &&
      !is_spread_out(*plan_->rig))
    watch_ = std::make_shared<AlignmentWatch>(plan_);
  if (tracks()) return;
  const auto [yaw, pitch, roll] = settings.pose;
  pose_ =
      yaw != 0 || pitch != 0 || roll != 0 ? std::optional(axes_of(settings.pose)) : std::nullopt;
  is_pose_measured_ = false;
}

void RigMotion::set_measuring(bool measuring) {
  const bool has_measured = measures();
  measuring_ = measuring;
  set(settings_);
  if (measures() && !has_measured) restart();
}

void RigMotion::restart() {
  if (!tracker_) return;
  tracker_->restart();
  stabiliser_ = {};
  stabiliser_.set_sees_all_round(seen_solid_angle(*plan_) > 0.9 * 4 * kernels::pi);
}

void RigMotion::continue_from(const RigMotion& previous) {
  const bool same_back_end = previous.plan_->backend == plan_->backend;
  if (previous.plan_->rig == plan_->rig && same_back_end) watch_ = previous.watch_;
  const auto& ours = plan_->cameras;
  const auto& theirs = previous.plan_->cameras;
  bool shares_a_camera = false;
  for (std::size_t i = 0; i < ours.size() && theirs.size() == ours.size(); ++i) {
    shares_a_camera = shares_a_camera || sees_the_same(ours[i], theirs[i]);
  }
  if (shares_a_camera && same_back_end) tracker_ = previous.tracker_;
  stabiliser_ = previous.stabiliser_;
  settings_ = previous.settings_;
  measuring_ = previous.measuring_;
  set(settings_);
  if (measures() && tracker_ != previous.tracker_) tracker_->restart(previous.tracker_->pose());
}

void RigMotion::begin_frame(CameraPyramid& cameras, const CameraSet& live,
                            std::optional<double> seconds, Stream stream,
                            const std::function<void()>& meanwhile) {
  if (!measures()) {
    meanwhile();
    return;
  }
  const auto found = tracker_->track(*plan_, cameras, live, seconds, stream, meanwhile);
  scene_pose_ = found.value_or(tracker_->pose());
  if (!tracks()) return;
  if (seconds) stabiliser_.follow(scene_pose_, settings_, *seconds);
  pose_ = stabiliser_.in_steady_frame(scene_pose_, settings_);
  is_pose_measured_ = found.has_value();
}

void RigMotion::end_frame(CameraPyramid& cameras, const CameraSet& live,
                          std::optional<double> seconds, Stream stream) {
  if (seconds && settings_.watch_alignment && watch_) watch_->see(cameras, live, *seconds, stream);
}

}  // namespace seamline

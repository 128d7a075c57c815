#include "core/stitch/play/play_finder.h"

#include <algorithm>

namespace seamline::play {
namespace {

/// Seconds. Of 50 or 60 frames a second, every other one is enough.
constexpr double least_interval = 0.024;
/// After a longer gap the background and the tracks are out of date.
constexpr double longest_interval = 2;
/// Seconds over which a view that is not stabilised is taken to shake, and not to turn.
constexpr double shake_time = 3;

}  // namespace

PlayFinder::PlayFinder(std::shared_ptr<const StitchPlan> plan, Stream stream)
    : plan_(std::move(plan)), motion_(*plan_, stream), tracker_(new_tracker()) {}

PlayTracker PlayFinder::new_tracker() const {
  return {plan_->rig->field, motion_.middle(), motion_.cells().step};
}

void PlayFinder::continue_from(const PlayFinder& previous) {
  if (plan_->rig->field == previous.plan_->rig->field &&
      motion_.cells().step == previous.motion_.cells().step)
    tracker_ = previous.tracker_;
}

void PlayFinder::restart() {
  tracker_ = new_tracker();
  seconds_.reset();
}

void PlayFinder::add_detection(const DetectedBox& detected) {
  if (boxes_.size() < Tracks::most) boxes_.push_back(detected);
}

std::optional<Detection> PlayFinder::in_scene(const DetectedBox& detected,
                                              const kernels::Axes& pose) const {
  const auto& [left, top, right, bottom] = detected.box;
  const Double2 middle{(left + right) / 2, (top + bottom) / 2};
  for (std::size_t i = 0; i < plan_->cameras.size(); ++i) {
    const CameraModel& model = plan_->cameras[i].model();
    const Double2 pixel = model.geometry().pixel_at(middle);
    const auto axis = model.direction_of(pixel);
    if (plan_->rig->cameras[i].input != detected.input || !axis ||
        plan_->cameras[i].edge_distance_at(pixel) < 0)
      continue;
    const Bearing at = bearing_of(pose.to_world(*axis));
    Detection detection{{at.yaw, at.pitch, motion_.cells().step, motion_.cells().step},
                        detected.is_ball};
    for (const Double2& side : {Double2{left, middle.y}, {middle.x, top}}) {
      const Bearing edge = bearing_of(
          pose.to_world(model.direction_of(model.geometry().pixel_at(side)).value_or(*axis)));
      detection.width = std::max(detection.width, 2 * std::abs(turn(at.yaw, edge.yaw)));
      detection.height = std::max(detection.height, 2 * std::abs(edge.pitch - at.pitch));
    }
    return detection;
  }
  return std::nullopt;
}

bool PlayFinder::is_due(double seconds) const {
  return !seconds_ || seconds < *seconds_ || seconds - *seconds_ >= least_interval;
}

void PlayFinder::read_last_frame(double seconds) {
  if (seconds_ && is_due(seconds)) blobs_ = motion_.blobs();
}

void PlayFinder::analyse(CameraPyramid& cameras, const kernels::Axes& pose,
                         const kernels::Axes& steady_pose, double seconds, Stream stream) {
  if (!is_due(seconds)) return;
  const bool goes_on = seconds_ && std::abs(seconds - *seconds_) < longest_interval;
  motion_.look(cameras, pose, goes_on ? std::optional(std::abs(seconds - *seconds_)) : std::nullopt,
               stream);
  // The last frame is tracked while the back end looks at this one.
  if (seconds_) tracker_.update(*seconds_, blobs_, detections_);
  detections_.clear();
  for (const DetectedBox& box : boxes_) {
    if (const auto detection = in_scene(box, pose)) detections_.push_back(*detection);
  }
  boxes_.clear();
  const double rate = filter_rate(std::abs(seconds - seconds_.value_or(seconds)), shake_time);
  const kernels::Axes now = to_world(steady_pose, to_local(pose, unturned));
  scene_ = goes_on ? to_world(turned_about(turn_from(scene_, now) * rate), scene_) : now;
  seconds_ = seconds;
}

Play PlayFinder::play() const {
  Play play = tracker_.play();
  for (Bearing* bearing : {&play.ball, &play.players})
    *bearing = bearing_of(scene_.to_world(direction_of(*bearing)));
  return play;
}

}  // namespace seamline::play

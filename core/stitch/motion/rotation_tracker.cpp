#include "core/stitch/motion/rotation_tracker.h"

#include <algorithm>

namespace seamline {
namespace {

using kernels::Axes;

/// On a whole sphere.
constexpr int coarse_count = 128;
constexpr int fine_count = 320;
/// Pixels. The fine search has only the coarse one's error to cover.
constexpr int coarse_radius = 7;
constexpr int fine_radius = 3;
/// Fine pixels by which a prediction may miss, and still be a good start for the fine search.
constexpr double predictable_error = 1;
/// Pixels to which a coarse landmark is good.
constexpr double coarse_precision = 0.4;
/// The time constant of the velocity that predicts the next pose. Shake must not get into it.
constexpr double velocity_seconds = 0.15;
/// A longer pause between frames tells nothing of the landmarks, or of the velocity.
constexpr double longest_step = 0.25;
/// A change under this many standard errors is noise, and a still rig is not to tremble.
constexpr double noise_errors = 4;
/// Pixels within which the landmarks agree if they are in their places, as on a mast.
constexpr double unscattered = 0.6;
/// However scattered the landmarks are, the pose comes back to them with this time constant.
constexpr double drift_seconds = 1;

/// A complementary filter. As a rig travels, parallax scatters the landmarks from their places, and
/// the rotation that most agree on jumps about. Their steps from the frame before scatter far less,
/// but would drift. Where both fits are as certain, the places count alone. Parallax is not noise
/// that averages out, so their share falls as the cube of what the variances would give.
RotationFit blended(RotationFit to_places, const RotationFit& by_steps, double elapsed) {
  if (by_steps.uncertainty >= to_places.uncertainty) return to_places;
  const double ratio = by_steps.uncertainty / to_places.uncertainty;
  const double share = std::max(std::pow(2 * ratio * ratio / (1 + ratio * ratio), 3),
                                -std::expm1(-elapsed / drift_seconds));
  const Double3 back = turn_of(to_local(to_places.rotation, by_steps.rotation));
  to_places.rotation = to_world(to_places.rotation, turned_about(back * (1 - share)));
  to_places.uncertainty = by_steps.uncertainty;
  return to_places;
}

}  // namespace

MotionScales::MotionScales(const StitchPlan& plan) {
  // A whole sphere gets pixels of a quarter of a degree.
  constexpr double pixels_on_rig = 660'000;
  constexpr double most_coarse = kernels::radians(1);
  double sharpest = 0;
  for (const Footprint& camera : plan.cameras)
    sharpest = std::max(sharpest, camera.model().pixels_per_radian());
  const double seen = seen_solid_angle(plan);
  landmark_share = std::max(std::sqrt(seen / (4 * kernels::pi)), 0.45);
  fine = std::max(std::sqrt(seen / pixels_on_rig), 1 / sharpest);
  coarse = std::max(std::min(8 * fine, most_coarse), fine);
}

struct RotationTracker::Frame {
  const StitchPlan& plan;
  const CameraSet& live;
  WarpSources coarse;
  WarpSources fine;
  Axes predicted;
  bool learns;
  double elapsed;  ///< Seconds since the last frame that it learned from.
};

RotationTracker::RotationTracker(const StitchPlan& plan)
    : scales_(plan),
      coarse_(plan, scales_.coarse, static_cast<int>(coarse_count * scales_.landmark_share)),
      fine_(plan, scales_.fine, static_cast<int>(fine_count * scales_.landmark_share)),
      side_(plan.backend) {}

void RotationTracker::restart(const Axes& pose) {
  coarse_.forget();
  fine_.forget();
  pose_ = pose;
  velocity_ = {};
  is_predictable_ = false;
  seconds_.reset();
}

/// With no agreeing landmarks, and the last pose, if it cannot be found.
RotationFit RotationTracker::find(const Frame& frame, Stream stream,
                                  const std::function<void()>& meanwhile) {
  const auto fit_of = [&](Landmarks& landmarks, const Axes& expected) {
    stream.wait();
    const double pixel = std::max(scales_.fine, coarse_precision * landmarks.pixel());
    const RotationFit fit =
        fit_rotation(landmarks.sightings(frame.plan), expected, pixel, frame.predicted);
    return landmarks.are_too_few(fit.agreeing) ? RotationFit{pose_} : fit;
  };
  const auto seek = [&](Landmarks& landmarks, const Axes& pose, const WarpSources& sources,
                        int radius) {
    landmarks.seek(
        frame.plan, frame.live, [&](int) { return pose; }, sources, radius, frame.learns, stream);
  };
  seek(coarse_, frame.predicted, frame.coarse, coarse_radius);
  const bool has_guessed = is_predictable_;
  if (has_guessed) seek(fine_, frame.predicted, frame.fine, fine_radius);
  meanwhile();
  RotationFit rough = fit_of(coarse_, frame.predicted);
  if (rough.agreeing == 0 && coarse_.seek_further(frame.coarse, stream))
    rough = fit_of(coarse_, frame.predicted);
  const bool is_as_predicted =
      length(turn_from(frame.predicted, rough.rotation)) < predictable_error * fine_.pixel();
  if (frame.learns) is_predictable_ = is_as_predicted;
  if (!has_guessed || !is_as_predicted) seek(fine_, rough.rotation, frame.fine, fine_radius);
  const RotationFit exact = fit_of(fine_, rough.rotation);
  if (exact.agreeing > 0) {
    if (exact.tolerance < unscattered * fine_.pixel()) return exact;
    const RotationFit by_steps =
        fit_rotation(fine_.steps(), exact.rotation, fine_.pixel(), frame.predicted);
    return fine_.are_too_few(by_steps.agreeing) ? exact : blended(exact, by_steps, frame.elapsed);
  }
  // Blur hides the fine ones. But a few coarse ones may agree by chance, in so wide a search.
  return coarse_.are_too_few(rough.agreeing / 3) ? RotationFit{pose_} : rough;
}

std::optional<Axes> RotationTracker::track(const StitchPlan& plan, CameraPyramid& cameras,
                                           const CameraSet& live, std::optional<double> seconds,
                                           Stream stream, const std::function<void()>& meanwhile) {
  const bool is_first = !seconds_;
  const double elapsed =
      seconds && seconds_ ? std::min(std::abs(*seconds - *seconds_), longest_step) : 0;
  const Frame frame{plan,
                    live,
                    cameras.sources_for(scales_.coarse, stream),
                    cameras.sources_for(scales_.fine, stream),
                    to_world(turned_about(velocity_ * elapsed), pose_),
                    seconds.has_value(),
                    elapsed};
  RotationFit fit;
  side_.run(stream, [&](Stream own) { fit = find(frame, own, meanwhile); });
  const Double3 turn = turn_from(pose_, fit.rotation);
  const bool is_noise = length(turn) <= std::min(noise_errors * fit.uncertainty, fit.tolerance / 4);
  const Axes pose = is_noise ? pose_ : fit.rotation;
  if (seconds) {
    RotationFit roughly = fit;
    roughly.tolerance = scales_.coarse / 2;
    coarse_.learn([&](int) { return roughly; }, elapsed);
    fine_.learn([&](int) { return fit; }, elapsed);
    if (elapsed > 0)
      velocity_ =
          velocity_ + (turn * (1 / elapsed) - velocity_) * -std::expm1(-elapsed / velocity_seconds);
    pose_ = pose;
    seconds_ = seconds;
  }
  return fit.agreeing > 0 || is_first ? std::optional(pose) : std::nullopt;
}

}  // namespace seamline

#include "core/stitch/motion/alignment_watch.h"

#include <algorithm>

namespace seamline {
namespace {

using kernels::Axes;
using kernels::radians;

constexpr double check_seconds = 0.19;
constexpr int probe_radius = 3;
constexpr int own_radius = 7;
/// With the widest search, this reaches past 5 degrees.
constexpr double least_wide_pixel = radians(0.4);
constexpr int landmarks_in_camera = 40;

/// The least turn that is reported, and the least shift that is without the camera's own picture
/// to bear it out. Real rigs are calibrated to about a fifth of a degree.
constexpr double least_turn = radians(0.25);
constexpr double least_unconfirmed_shift = radians(0.8);
/// Cameras that are this many seconds apart seem turned while the rig turns.
constexpr double likely_skew = 0.03;
constexpr int least_probes = 6;
constexpr int checks_to_be_sure = 3;

double angle_of(const Axes& turn) { return length(turn_of(turn)); }

}  // namespace

AlignmentWatch::AlignmentWatch(std::shared_ptr<const StitchPlan> plan)
    : plan_(std::move(plan)),
      scales_(*plan_),
      fine_(*plan_, scales_.fine),
      wide_(*plan_, std::max(scales_.fine, least_wide_pixel)),
      landmarks_(*plan_, scales_.coarse,
                 std::min(landmarks_in_camera * static_cast<int>(plan_->cameras.size()), 400)),
      own_(plan_->cameras.size()),
      turns_(plan_->cameras.size(), unturned),
      corrected_rig_(plan_->rig) {
  if (plan_->backend == Backend::cuda)
    marker_ = dispatch(plan_->backend, [](auto target) { return make_side_queue(target); });
}

void AlignmentWatch::see(CameraPyramid& cameras, const CameraSet& live, double seconds,
                         Stream stream) {
  if (fine_.is_empty() || (seconds_ && std::abs(seconds - *seconds_) < check_seconds)) return;
  if (seconds_) {
    if (marker_) dispatch(stream, [&](auto /*target*/) { marker_->wait(); });
    follow_own_pictures(std::min(std::abs(seconds - *seconds_), 1.0));
    judge();
  }
  seconds_ = seconds;
  OverlapProbes::Turns turns = turns_;
  if (suspicion_) turns[suspicion_->camera] = to_world(suspicion_->turn, turns[suspicion_->camera]);
  fine_.seek(*plan_, live, turns, cameras.sources_for(fine_.pixel(), stream), probe_radius, stream);
  if (searches_widely_)
    wide_.seek(*plan_, live, turns, cameras.sources_for(wide_.pixel(), stream),
               kernels::widest_search, stream);
  landmarks_.seek(
      *plan_, live, [&](int camera) { return own_[camera].now.rotation; },
      cameras.sources_for(landmarks_.pixel(), stream), own_radius, true, stream);
  if (marker_)
    dispatch(stream,
             [&](auto /*target*/) { marker_->start(stream.handle(), [](CUstream_st*) {}); });
}

void AlignmentWatch::follow_own_pictures(double elapsed_seconds) {
  std::vector<std::vector<Sighting>> sightings(own_.size());
  for (const Sighting& sighting : landmarks_.sightings(*plan_))
    sightings[landmarks_.camera_of(sighting)].push_back(sighting);
  std::optional<double> least_move;
  for (int camera = 0; camera < std::ssize(own_); ++camera) {
    const Axes before = own_[camera].now.rotation;
    const RotationFit fit = fit_rotation(sightings[camera], before, landmarks_.pixel());
    const bool is_lost = landmarks_.are_too_few(fit.agreeing, camera);
    own_[camera].now = is_lost ? RotationFit{before} : fit;
    if (!is_lost)
      least_move =
          std::min(least_move.value_or(kernels::pi), angle_of(to_local(before, fit.rotation)));
  }
  speed_ = least_move.value_or(own_radius * landmarks_.pixel()) / elapsed_seconds;
  landmarks_.learn([&](int camera) { return own_[camera].now; }, elapsed_seconds);
}

void AlignmentWatch::judge() {
  fine_.collect(*plan_);
  const bool has_searched_widely = std::exchange(searches_widely_, false);
  if (suspicion_) {
    examine(*suspicion_);
    return;
  }
  if (has_searched_widely) wide_.collect(*plan_);
  suspicion_ = find_suspect(has_searched_widely ? wide_ : fine_);
  if (suspicion_) return;

  bool is_aligned = true;
  for (int camera = 0; camera < std::ssize(own_); ++camera) {
    const std::vector<Sighting> sightings = fine_.sightings_of(camera);
    const int detailed = fine_.detailed_count(camera);
    if (detailed < least_probes) continue;
    const RotationFit fit = fit_rotation(sightings, unturned, fine_.pixel());
    const bool is_astray = support_for(sightings, unturned, fine_.pixel()) < detailed / 3.0;
    // Not in every check, since near things may keep an overlap from ever agreeing.
    searches_widely_ = searches_widely_ || (is_astray && !has_searched_widely);
    is_aligned =
        is_aligned && fit.agreeing >= least_probes / 2 && angle_of(fit.rotation) < least_turn / 3;
  }
  fine_.learn_usual_misses();
  if (is_aligned) {
    for (OwnMotion& own : own_) own.when_aligned = own.now.rotation;
  }
}

/// The camera whose turn makes the most probes agree that did not. Of two that would do alike, it
/// is the one whose own picture has moved more, or else the later.
std::optional<AlignmentWatch::Suspicion> AlignmentWatch::find_suspect(
    const OverlapProbes& probes) const {
  struct Candidate {
    Suspicion suspicion;
    double gain;
  };
  std::vector<Candidate> candidates;
  double best_gain = 0;
  for (int camera = 0; camera < std::ssize(own_); ++camera) {
    const std::vector<Sighting> sightings = probes.sightings_of(camera);
    const RotationFit fit = fit_rotation(sightings, unturned, probes.pixel());
    const double tolerance = std::min(probes.pixel(), angle_of(fit.rotation) / 2);
    const double with = support_for(sightings, fit.rotation, tolerance);
    const double without = support_for(sightings, unturned, tolerance);
    if (angle_of(fit.rotation) < least_turn ||
        with < std::max<double>(least_probes, probes.detailed_count(camera) / 10.0) ||
        with < 1.3 * without)
      continue;
    const auto has_moved_instead = [&](const Sighting& sighting) {
      return own_[probes.neighbour_in(sighting, camera)].moved() >
             own_[camera].moved() + angle_of(fit.rotation) / 2;
    };
    if (std::ranges::any_of(sightings, has_moved_instead)) continue;
    candidates.push_back({{camera, fit.rotation}, with - without});
    best_gain = std::max(best_gain, with - without);
  }
  std::optional<Suspicion> suspect;
  double most_moved = 0;
  for (const auto& [suspicion, gain] : candidates) {
    const double moved = std::max(own_[suspicion.camera].moved(), least_turn / 2);
    if (gain < 0.7 * best_gain || moved < most_moved) continue;
    suspect = suspicion;
    most_moved = moved;
  }
  return suspect;
}

/// The fine probes have been sought with the suspected turn.
void AlignmentWatch::examine(Suspicion& suspicion) {
  const std::vector<Sighting> sightings = fine_.sightings_of(suspicion.camera);
  const RotationFit fit = fit_rotation(sightings, unturned, fine_.pixel());
  const bool holds =
      fit.agreeing >= std::max(least_probes, fine_.detailed_count(suspicion.camera) / 4);
  if (holds) suspicion.turn = to_world(fit.rotation, suspicion.turn);
  const double angle = angle_of(suspicion.turn);
  const bool is_steady = holds && angle_of(fit.rotation) < std::max(fine_.pixel(), angle / 8);
  ++(is_steady ? suspicion.steady_checks : suspicion.failed_checks);
  if (suspicion.steady_checks < checks_to_be_sure && suspicion.failed_checks < checks_to_be_sure)
    return;
  const auto bears_out = [&](const Sighting& sighting) {
    return has_turned_itself(suspicion, fine_.neighbour_in(sighting, suspicion.camera));
  };
  if (is_steady && angle > least_turn + likely_skew * speed_ &&
      (std::ranges::any_of(sightings, bears_out) ||
       shift_beyond_parallax(suspicion, sightings) > least_unconfirmed_shift)) {
    report(suspicion);
  }
  suspicion_.reset();
}

bool AlignmentWatch::has_turned_itself(const Suspicion& suspicion, int neighbour) const {
  const OwnMotion& ours = own_[suspicion.camera];
  const OwnMotion& theirs = own_[neighbour];
  if (ours.now.agreeing == 0 || theirs.now.agreeing == 0) return false;
  const Double3 own_turn = turn_of(to_local(theirs.now.rotation, ours.now.rotation)) -
                           turn_of(to_local(theirs.when_aligned, ours.when_aligned));
  return length(own_turn - turn_of(suspicion.turn)) < angle_of(suspicion.turn) / 2;
}

/// The RMS of what is left of the turn's shifts, without those along the line between two cameras.
/// Which way that goes is not known, but it is the same way all over the rig.
double AlignmentWatch::shift_beyond_parallax(const Suspicion& suspicion,
                                             std::span<const Sighting> sightings) const {
  const auto place_of = [&](int camera, int other) {
    const auto& position = plan_->rig->cameras[camera].position;
    return position && plan_->rig->cameras[other].position
               ? Double3{(*position)[0], (*position)[1], (*position)[2]}
               : plan_->cameras[camera].cone().axis;
  };
  std::array<double, 2> squares{};
  for (const Sighting& sighting : sightings) {
    const int neighbour = fine_.neighbour_in(sighting, suspicion.camera);
    const Double3 baseline =
        place_of(neighbour, suspicion.camera) - place_of(suspicion.camera, neighbour);
    const Double3 epipolar = baseline - sighting.to * dot(baseline, sighting.to);
    const Double3 shift = suspicion.turn.to_world(sighting.to) - sighting.to;
    const double along = dot(shift, epipolar) / (length(epipolar) + 1e-9);
    squares[0] += dot(shift, shift) - (along > 0 ? along * along : 0);
    squares[1] += dot(shift, shift) - (along < 0 ? along * along : 0);
  }
  return std::sqrt(std::max(std::ranges::min(squares), 0.0) /
                   static_cast<double>(sightings.size()));
}

void AlignmentWatch::report(const Suspicion& suspicion) {
  Axes& turn = turns_[suspicion.camera];
  turn = to_world(suspicion.turn, turn);
  news_.push_back({suspicion.camera, kernels::degrees(angle_of(turn))});
  for (OwnMotion& own : own_) own.when_aligned = own.now.rotation;
  Rig rig = *corrected_rig_;
  rig.cameras[suspicion.camera].rotation =
      rotation_of(to_world(turn, axes_of(plan_->rig->cameras[suspicion.camera].rotation)));
  corrected_rig_ = std::make_shared<const Rig>(std::move(rig));
}

}  // namespace seamline

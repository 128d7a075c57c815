#include "core/stitch/motion/landmarks.h"

#include <algorithm>

namespace seamline {
namespace {

using kernels::Axes;
using kernels::radians;

/// Trust is lost quickly and won slowly. These are time constants, in seconds.
constexpr double first_trust = 0.3;
constexpr double least_trust = 0.02;
constexpr double trust_fall = 0.3;
constexpr double trust_rise = 3;

/// An old landmark is an anchor: it weighs more, and is awaited longer while something hides it.
constexpr double full_age = 60;
constexpr double patience_for_age = 0.3;
constexpr double least_patience = 0.3;
/// With no rotation to go by, all are awaited for this long.
constexpr double patience_when_lost = 1.5;

/// Further from home, a lens's errors would add up. They differ, so that few are due at once.
constexpr double shortest_leash = radians(12);
constexpr double longest_leash = radians(30);

/// The camera that has the direction furthest from its edge, and how far. -1 if none sees it.
std::pair<int, double> best_camera(const StitchPlan& plan, const Double3& direction) {
  std::pair<int, double> best{-1, 0};
  for (int i = 0; i < std::ssize(plan.cameras); ++i) {
    const double distance = plan.cameras[i].edge_distance_toward(direction);
    if (distance > best.second) best = {i, distance};
  }
  return best;
}

}  // namespace

double seen_solid_angle(const StitchPlan& plan) {
  const std::vector<Double3> all = fibonacci_directions(radians(6));
  const auto seen = std::ranges::count_if(
      all, [&](const Double3& direction) { return best_camera(plan, direction).first >= 0; });
  return 4 * kernels::pi * static_cast<double>(std::max<std::ptrdiff_t>(seen, 4)) /
         static_cast<double>(all.size());
}

Landmarks::Landmarks(const StitchPlan& plan, double pixel, int count)
    : matcher_(pixel, 2 * count, plan.backend) {
  for (const Double3& direction : fibonacci_directions(std::sqrt(seen_solid_angle(plan) / count))) {
    const auto [camera, edge_distance] = best_camera(plan, direction);
    if (edge_distance < matcher_.margin() || std::ssize(landmarks_) == 2 * count) continue;
    const double share = static_cast<double>(landmarks_.size() * 7 % 16) / 15;
    landmarks_.push_back(
        {facing(direction), camera, std::cos(std::lerp(shortest_leash, longest_leash, share))});
  }
  forget();
}

void Landmarks::forget() {
  for (Landmark& landmark : landmarks_)
    landmark = {landmark.home, landmark.camera, landmark.leash, first_trust};
}

void Landmarks::seek(const StitchPlan& plan, const CameraSet& live, const PoseOf& pose,
                     const WarpSources& sources, int radius, bool renews, Stream stream) {
  using Task = kernels::PatchRequest::Task;
  live_ = live;
  matcher_.clear();
  std::array<Axes, max_cameras> poses{};
  for (int camera = 0; camera < std::ssize(plan.cameras); ++camera) poses[camera] = pose(camera);
  // Enough must be left to find this frame's pose by.
  std::ptrdiff_t spare = std::ssize(landmarks_) / 4;
  for (int slot = 0; slot < std::ssize(landmarks_); ++slot) {
    Landmark& landmark = landmarks_[slot];
    landmark.request = -1;
    landmark.is_renewed = false;
    if (!live[landmark.camera]) continue;
    std::optional<kernels::PatchWindow> window;
    if (landmark.place) {
      landmark.sought = to_local(poses[landmark.camera], *landmark.place);
      window = matcher_.window_of(plan, landmark.camera, landmark.sought);
    }
    const bool is_due = landmark.is_due || dot(landmark.sought.z, landmark.home.z) < landmark.leash;
    landmark.is_renewed = renews && (!window || (is_due && spare-- > 0));
    if (landmark.is_renewed) window = matcher_.window_of(plan, landmark.camera, landmark.home);
    if (window)
      landmark.request =
          matcher_.add({landmark.is_renewed ? Task::store : Task::find_stored, slot, *window});
  }
  matcher_.launch(sources, radius, stream);
}

bool Landmarks::seek_further(const WarpSources& sources, Stream stream) {
  const bool any = std::ranges::any_of(landmarks_, [](const Landmark& landmark) {
    return landmark.request >= 0 && !landmark.is_renewed;
  });
  if (any) matcher_.launch(sources, kernels::widest_search, stream);
  return any;
}

std::span<const Sighting> Landmarks::sightings(const StitchPlan& plan) {
  sightings_.clear();
  for (int id = 0; id < std::ssize(landmarks_); ++id) {
    Landmark& landmark = landmarks_[id];
    landmark.sighting = -1;
    if (landmark.request < 0 || landmark.is_renewed || !landmark.place) continue;
    auto sighting = matcher_.sighting(plan, landmark.request, landmark.sought, *landmark.place);
    if (!sighting) continue;
    sighting->weight = landmark.trust * std::sqrt(1 + std::min(landmark.age, full_age));
    sighting->id = id;
    landmark.sighting = static_cast<int>(sightings_.size());
    sightings_.push_back(*sighting);
  }
  // Cameras have much the same say, so that a knocked one does not win by its detail.
  constexpr double most_boost = 3;
  std::array<int, max_cameras> counts{};
  for (const Sighting& sighting : sightings_) ++counts[camera_of(sighting)];
  const double most = std::ranges::max(counts);
  for (Sighting& sighting : sightings_)
    sighting.weight *= std::min(most / counts[camera_of(sighting)], most_boost);
  return sightings_;
}

std::span<const Sighting> Landmarks::steps() {
  steps_.clear();
  for (const Sighting& sighting : sightings_) {
    const Landmark& landmark = landmarks_[sighting.id];
    if (!landmark.last_seen) continue;
    steps_.push_back(sighting);
    steps_.back().to = *landmark.last_seen;
    steps_.back().weight = landmark.trust;
  }
  return steps_;
}

/// A passer-by in a fog is not the scene.
bool Landmarks::are_too_few(int agreeing, int camera) const {
  const auto homes = std::ranges::count_if(landmarks_, [&](const Landmark& landmark) {
    return camera < 0 ? live_[landmark.camera] : landmark.camera == camera;
  });
  return agreeing < std::max<std::ptrdiff_t>(5, homes / 12);
}

void Landmarks::learn(const std::function<RotationFit(int)>& fit_of, double elapsed_seconds) {
  const double fall = -std::expm1(-elapsed_seconds / trust_fall);
  const double rise = -std::expm1(-elapsed_seconds / trust_rise);
  for (Landmark& landmark : landmarks_) {
    landmark.last_seen.reset();
    if (landmark.request < 0) continue;
    const RotationFit fit = fit_of(landmark.camera);
    if (landmark.is_renewed) {
      landmark = {landmark.home, landmark.camera, landmark.leash, landmark.trust,
                  matcher_.has_detail(landmark.request)
                      ? std::optional(to_world(fit.rotation, landmark.home))
                      : std::nullopt};
      if (landmark.place && fit.agreeing > 0) landmark.last_seen = landmark.place->z;
      continue;
    }
    const bool is_lost = fit.agreeing == 0;
    if (!is_lost && landmark.sighting >= 0)
      landmark.last_seen = fit.rotation.to_world(sightings_[landmark.sighting].from);
    if (!is_lost && landmark.sighting >= 0 &&
        sightings_[landmark.sighting].miss(fit.rotation) < fit.tolerance) {
      landmark.trust += rise * (1 - landmark.trust);
      landmark.age += elapsed_seconds;
      landmark.astray = 0;
    } else if (matcher_.sees_detail(landmark.request)) {
      if (!is_lost) landmark.trust += fall * (least_trust - landmark.trust);
      landmark.astray += elapsed_seconds;
    }
    const double patience =
        std::max(least_patience, patience_for_age * std::min(landmark.age, full_age));
    landmark.is_due =
        landmark.astray > (is_lost ? std::min(patience, patience_when_lost) : patience);
  }
}

}  // namespace seamline

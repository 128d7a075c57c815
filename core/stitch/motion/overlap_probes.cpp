#include "core/stitch/motion/overlap_probes.h"

#include <algorithm>
#include <map>
#include <utility>

namespace seamline {

/// Each lies between the two cameras that see it best.
std::vector<OverlapProbes::Probe> OverlapProbes::lay_probes(const StitchPlan& plan, double pixel) {
  constexpr std::size_t count = 96;
  constexpr std::size_t least_in_overlap = 16;
  const double margin = PatchMatcher::margin_for(pixel);
  std::map<std::array<int, 2>, std::vector<Double3>> overlaps;
  for (const Double3& direction : fibonacci_directions(std::max(margin, kernels::radians(1.5)))) {
    std::array<std::pair<double, int>, 2> best{};
    for (int camera = 0; camera < std::ssize(plan.cameras); ++camera) {
      best[1] = std::max(best[1], {plan.cameras[camera].edge_distance_toward(direction), camera});
      if (best[1] > best[0]) std::swap(best[0], best[1]);
    }
    if (best[1].first > margin)
      overlaps[{std::min(best[0].second, best[1].second), std::max(best[0].second, best[1].second)}]
          .push_back(direction);
  }
  std::vector<Probe> probes;
  for (const auto& [cameras, directions] : overlaps) {
    const std::size_t taken =
        std::min(std::max(count / overlaps.size(), least_in_overlap), directions.size());
    for (std::size_t i = 0; i < taken; ++i)
      probes.push_back(
          {facing(directions[(2 * i + 1) * directions.size() / (2 * taken)]), cameras});
  }
  return probes;
}

OverlapProbes::OverlapProbes(const StitchPlan& plan, double pixel)
    : probes_(lay_probes(plan, pixel)),
      matcher_(pixel, static_cast<int>(probes_.size()), plan.backend) {}

void OverlapProbes::seek(const StitchPlan& plan, const CameraSet& live, const Turns& turns,
                         const WarpSources& sources, int radius, Stream stream) {
  turns_ = turns;
  matcher_.clear();
  for (Probe& probe : probes_) {
    const auto [first, second] = probe.cameras;
    probe.request = -1;
    if (!live[first] || !live[second]) continue;
    probe.sought = to_local(turns[second], probe.place);
    const auto patch = matcher_.window_of(plan, first, to_local(turns[first], probe.place));
    const auto window = matcher_.window_of(plan, second, probe.sought);
    if (patch && window)
      probe.request = matcher_.add({kernels::PatchRequest::Task::find_other, 0, *window, *patch});
  }
  matcher_.launch(sources, radius, stream);
}

void OverlapProbes::collect(const StitchPlan& plan) {
  for (Probe& probe : probes_) {
    probe.has_detail = probe.request >= 0 && matcher_.has_detail(probe.request);
    probe.sighting = probe.has_detail
                         ? matcher_.sighting(plan, probe.request, probe.sought, probe.place)
                         : std::nullopt;
    if (probe.sighting)
      probe.sighting->from = turns_[probe.cameras[1]].to_world(probe.sighting->from);
  }
}

std::vector<Sighting> OverlapProbes::sightings_of(int camera) const {
  std::vector<Sighting> sightings;
  for (int id = 0; id < std::ssize(probes_); ++id) {
    const Probe& probe = probes_[id];
    if (!probe.sighting || std::ranges::count(probe.cameras, camera) == 0) continue;
    Sighting& sighting = sightings.emplace_back(*probe.sighting);
    sighting.from = sighting.from - probe.usual_miss.value_or(Double3{});
    sighting.id = id;
    if (camera == probe.cameras[0]) std::swap(sighting.from, sighting.to);
  }
  return sightings;
}

int OverlapProbes::neighbour_in(const Sighting& sighting, int camera) const {
  const auto [first, second] = probes_[sighting.id].cameras;
  return camera == first ? second : first;
}

int OverlapProbes::detailed_count(int camera) const {
  return static_cast<int>(std::ranges::count_if(probes_, [&](const Probe& probe) {
    return probe.has_detail && std::ranges::count(probe.cameras, camera) > 0;
  }));
}

void OverlapProbes::learn_usual_misses() {
  for (Probe& probe : probes_) {
    if (probe.usual_miss || !probe.sighting) continue;
    const Double3 miss = probe.sighting->from - probe.sighting->to;
    const auto last = std::exchange(probe.last_miss, miss);
    if (last && length(miss - *last) < pixel() / 4) probe.usual_miss = (miss + *last) * 0.5;
  }
}

}  // namespace seamline

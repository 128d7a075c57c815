#include "core/stitch/plan/seams.h"

#include <algorithm>

#include "kernels/cpu/threads.h"

namespace seamline {
namespace {

/// A camera's claim on a direction that it has `room` radians inside its edge. Where two edges run
/// together, as along the top of a row of cameras, nearness to the axis breaks the tie.
float claim_of(const Footprint& camera, const Double3& direction, float room) {
  return room + 0.1F * std::abs(room) * static_cast<float>(dot(camera.cone().axis, direction));
}

/// How many pixels a camera has for a patch of the ground, but for a factor that all cameras share.
double detail_of(const Footprint& camera, const Double3& direction) {
  return std::pow(camera.model().pixels_per_radian(), 2) *
         camera.model().magnification_toward(direction);
}

/// Our claim less theirs. Cameras that stand apart see the ground in different detail. Well inside
/// both pictures that decides, and near an edge the room still does.
float lead_of(const Footprint& ours, const Footprint& theirs, const Double3& direction,
              float our_room, float their_room) {
  const float our_claim = claim_of(ours, direction, our_room);
  const float their_claim = claim_of(theirs, direction, their_room);
  if (!ours.model().is_displaced() && !theirs.model().is_displaced())
    return our_claim - their_claim;
  constexpr double ample_room = 0.15;
  const auto weighted = [](double claim, double weight) {
    return claim > 0 ? weight * claim * ample_room / (claim + ample_room) : claim;
  };
  const double odds = std::sqrt(detail_of(ours, direction) / detail_of(theirs, direction));
  return static_cast<float>(weighted(our_claim, odds) - weighted(their_claim, 1 / odds));
}

struct Contest {
  float room = -far;  ///< Ours.
  float lead = 0;     ///< Our claim less theirs.
  bool seen = false;  ///< By either, or nearly.
  bool shared = false;
  float shared_room = -far;
};

Contest contest_at(const Footprint& ours, const Footprint& theirs, int node) {
  const auto& direction = ours.direction_of(node);
  if (!direction) return {};
  float our_room = ours.edge_distance_of(node);
  float their_room = -far;
  if (const auto pixel = theirs.model().pixel_of(*direction)) {
    their_room = theirs.edge_distance_at(*pixel);
    // An include mask is an edge for the other camera, unless both have one there.
    const float we_include = ours.inclusion_at(ours.grid().pixel_of(node));
    const float they_include = theirs.inclusion_at(*pixel);
    if (we_include <= 0) our_room = std::min(our_room, -they_include);
    if (they_include <= 0) their_room = std::min(their_room, -we_include);
  }
  const float near = -2 * ours.grid().step / ours.model().lens().focal.x;
  return {our_room, lead_of(ours, theirs, *direction, our_room, their_room),
          std::max(our_room, their_room) > near,
          std::min(ours.edge_distance_of(node), their_room) > near, std::min(our_room, their_room)};
}

/// How fast the lead changes at a node, for each radian.
float slope_at(const Footprint& camera, const std::vector<Contest>& contests, int node) {
  const Grid& grid = camera.grid();
  const auto along = [&](int step, bool has_before, bool has_after) {
    const int a = has_before && camera.direction_of(node - step) ? node - step : node;
    const int b = has_after && camera.direction_of(node + step) ? node + step : node;
    const Double3 chord =
        camera.direction_of(b).value_or(Double3{}) - camera.direction_of(a).value_or(Double3{});
    return (contests[b].lead - contests[a].lead) / (length(chord) + 1e-9);
  };
  const int column = node % grid.columns;
  return 1e-6 +
         std::hypot(along(1, column > 0, column + 1 < grid.columns),
                    along(grid.columns, node >= grid.columns, node + grid.columns < grid.size()));
}

/// A node just past the lens's rim is still interpolated with, so it takes its neighbours' least.
void spread_to_rayless_nodes(const Footprint& camera, std::vector<float>& margins) {
  for (int pass = 0; pass < 2; ++pass) {
    const std::vector<float> before = margins;
    camera.grid().for_each_edge([&](int a, int b) {
      if (!camera.direction_of(a)) margins[a] = std::min(margins[a], before[b]);
      if (!camera.direction_of(b)) margins[b] = std::min(margins[b], before[a]);
    });
  }
}

/// Empty if the other camera takes nothing from ours.
std::vector<kernels::SeamDistance> seam_distances_between(const Footprint& ours,
                                                          const Footprint& theirs, bool wins_ties,
                                                          float half_width) {
  const Grid& grid = ours.grid();
  std::vector<Contest> contests(grid.size());
  for (int node = 0; node < grid.size(); ++node) {
    contests[node] = contest_at(ours, theirs, node);
    contests[node].lead += wins_ties ? 1e-6F : -1e-6F;
  }
  if (std::ranges::none_of(contests, [](const Contest& c) { return c.shared && c.lead < 0; })) {
    return {};
  }

  // Where the lead changes sign. Its slope there gives the nodes on either side a truer distance
  // than the one to the nearest such point, which would make the seam scalloped.
  std::vector<Double3> seam;
  std::vector<char> beside_seam(grid.size());
  grid.for_each_edge([&](int a, int b) {
    const auto& from = ours.direction_of(a);
    const auto& to = ours.direction_of(b);
    const float lead_a = contests[a].lead;
    const float lead_b = contests[b].lead;
    if (!from || !to || (lead_a < 0) == (lead_b < 0) || !(contests[a].seen || contests[b].seen)) {
      return;
    }
    seam.push_back(normalised(*from + (*to - *from) * (lead_a / (lead_a - lead_b))));
    beside_seam[a] = beside_seam[b] = 1;
  });

  std::vector<float> margins = ours.distances_to(seam);
  for (int node = 0; node < grid.size(); ++node) {
    const Contest& contest = contests[node];
    float& margin = margins[node];
    if (beside_seam[node] != 0) {
      margin = std::min(margin, std::abs(contest.lead) / slope_at(ours, contests, node));
    }
    if (contest.lead < 0 && ours.direction_of(node)) {
      const float overlap = margin + std::max(contest.room, -margin / 2);
      margin *= -std::max(1.0F, half_width / (overlap + 1e-6F));
    }
  }
  spread_to_rayless_nodes(ours, margins);
  std::vector<kernels::SeamDistance> result(grid.size());
  for (int node = 0; node < grid.size(); ++node) {
    result[node] = {margins[node], std::max(contests[node].shared_room, -0.1F)};
  }
  return result;
}

}  // namespace

Seams::Seams(const std::vector<Footprint>& cameras, double width) : neighbours_(cameras.size()) {
  const int count = static_cast<int>(cameras.size());
  std::vector<std::vector<kernels::SeamDistance>> pairs(static_cast<std::size_t>(count) * count);
  kernels::parallel_for(count * count, 1, [&](int begin, int end) {
    for (int pair = begin; pair < end; ++pair) {
      const int ours = pair / count;
      const int theirs = pair % count;
      if (ours == theirs || !cameras[ours].cone().touches(cameras[theirs].cone())) continue;
      pairs[pair] =
          seam_distances_between(cameras[ours], cameras[theirs], ours < theirs, width / 2);
    }
  });
  for (int pair = 0; pair < count * count; ++pair) {
    if (!pairs[pair].empty())
      neighbours_[pair / count].push_back({pair % count, std::move(pairs[pair])});
  }
}

const Seams::Neighbour* Seams::neighbour(int ours, int theirs) const {
  const auto found = std::ranges::find(neighbours_[ours], theirs, &Neighbour::camera);
  return found != neighbours_[ours].end() ? &*found : nullptr;
}

}  // namespace seamline

#include "core/stitch/plan/footprint.h"

#include <algorithm>
#include <array>

#include "core/rig/body.h"
#include "kernels/cpu/threads.h"

namespace seamline {
namespace {

/// Reaches half a step and more past the bounds, so that they lie between nodes.
Grid grid_over(const Bounds& bounds) {
  constexpr int steps = 96;
  const Double2 size{std::max(bounds.most.x - bounds.least.x, 1.0),
                     std::max(bounds.most.y - bounds.least.y, 1.0)};
  // Even the narrow side of a sliver gets a few nodes.
  const double longer = std::max(size.x, size.y);
  const double step =
      std::clamp(std::min(size.x, size.y) / 8, longer / (8 * steps), longer / steps);
  const auto nodes = [&](double length) {
    return static_cast<int>(std::lround(length / step)) + 2;
  };
  const int columns = nodes(size.x);
  const int rows = nodes(size.y);
  const Double2 middle = (bounds.least + bounds.most) * 0.5;
  return {middle - Double2{columns - 1.0, rows - 1.0} * (step / 2), step, columns, rows};
}

}  // namespace

void Grid::for_each_edge(const std::function<void(int, int)>& visit) const {
  for (int node = 0; node < size(); ++node) {
    if ((node + 1) % columns != 0) visit(node, node + 1);
    if (node + columns < size()) visit(node, node + columns);
  }
}

Footprint::Footprint(const Camera& camera, std::optional<double> ground)
    : model_(camera, ground), outline_(camera), grid_(grid_over(outline_.bounds())) {
  directions_.reserve(grid_.size());
  for (int node = 0; node < grid_.size(); ++node) {
    directions_.push_back(model_.direction_of(grid_.pixel_of(node)));
  }
  edge_distances_ =
      signed_distances([&](const Double2& pixel) { return outline_.shows(pixel); }, crossings_);
  if (outline_.has_include_masks()) {
    std::vector<Crossing> unused;
    inclusion_ =
        signed_distances([&](const Double2& pixel) { return outline_.includes(pixel); }, unused);
  }
  find_cone();
}

std::vector<float> Footprint::distances_to(const std::vector<Double3>& points) const {
  std::vector<float> distances(grid_.size(), far);
  if (points.empty()) return distances;
  // Laid out so that the inner loop, over the nodes, is vectorised.
  std::array<std::vector<float>, 3> nodes;
  for (const auto& direction : directions_) {
    const kernels::Float3 v = to_float(direction.value_or(Double3{}));
    nodes[0].push_back(v.x);
    nodes[1].push_back(v.y);
    nodes[2].push_back(v.z);
  }
  std::vector<float> squares(grid_.size(), 4);
  for (const Double3& point : points) {
    const kernels::Float3 p = to_float(point);
    for (std::size_t i = 0; i < squares.size(); ++i) {
      const kernels::Float3 chord = kernels::Float3{nodes[0][i], nodes[1][i], nodes[2][i]} - p;
      squares[i] = kernels::lesser(squares[i], dot(chord, chord));
    }
  }
  for (int node = 0; node < grid_.size(); ++node) {
    if (directions_[node]) distances[node] = 2 * std::asin(std::sqrt(squares[node]) / 2);
  }
  return distances;
}

std::vector<float> Footprint::signed_distances(const std::function<bool(const Double2&)>& inside,
                                               std::vector<Crossing>& crossings) const {
  std::vector<char> is_inside(grid_.size());
  for (int node = 0; node < grid_.size(); ++node) {
    is_inside[node] = directions_[node] && inside(grid_.pixel_of(node));
  }
  std::vector<Double3> edge;
  grid_.for_each_edge([&](int a, int b) {
    if (is_inside[a] == is_inside[b]) return;
    if (is_inside[a] == 0) std::swap(a, b);
    Double2 in = grid_.pixel_of(a);
    Double2 out = grid_.pixel_of(b);
    Double3 last_inside = directions_[a].value_or(Double3{});
    for (int halving = 0; halving < 8; ++halving) {
      const Double2 middle = (in + out) * 0.5;
      const auto direction = inside(middle) ? model_.direction_of(middle) : std::nullopt;
      (direction ? in : out) = middle;
      last_inside = direction.value_or(last_inside);
    }
    edge.push_back(last_inside);
    crossings.push_back({a, b, last_inside});
  });

  std::vector<float> distances = distances_to(edge);
  const auto one_step = static_cast<float>(grid_.step / model_.lens().focal.x);
  for (int node = 0; node < grid_.size(); ++node) {
    if (is_inside[node] == 0) distances[node] = directions_[node] ? -distances[node] : -one_step;
  }
  return distances;
}

float Footprint::extrapolate(const std::vector<float>& values, const Double2& pixel) const {
  const Double2 last = grid_.pixel_of(grid_.size() - 1);
  const double beyond = std::hypot(pixel.x - std::clamp(pixel.x, grid_.origin.x, last.x),
                                   pixel.y - std::clamp(pixel.y, grid_.origin.y, last.y));
  return std::max<float>(-far, grid_.interpolate(values, pixel) - beyond / model_.lens().focal.x);
}

float Footprint::edge_distance_at(const Double2& pixel) const {
  return extrapolate(edge_distances_, pixel);
}

float Footprint::inclusion_at(const Double2& pixel) const {
  return inclusion_.empty() ? -far : extrapolate(inclusion_, pixel);
}

void Footprint::find_cone() {
  const auto axis = model_.direction_of((outline_.bounds().least + outline_.bounds().most) * 0.5);
  if (!axis) return;
  // Whatever lies between nodes is no further from one than its neighbours are. Beside a node with
  // no ray, where a lens squeezes the most, that is not known, and the margin is wider.
  double least_cosine = 1;
  double least_step_cosine = 1;
  bool complete = true;
  grid_.for_each_edge([&](int a, int b) {
    const auto& from = directions_[a];
    const auto& to = directions_[b];
    if (edge_distances_[a] < 0 && edge_distances_[b] < 0 &&
        !(from && to && edge_distances_[a] > -0.1F))
      return;
    complete = complete && from && to;
    if (from) least_cosine = std::min(least_cosine, dot(*axis, *from));
    if (to) least_cosine = std::min(least_cosine, dot(*axis, *to));
    if (from && to) least_step_cosine = std::min(least_step_cosine, dot(*from, *to));
  });
  const double step = std::acos(std::max(least_step_cosine, -1.0));
  cone_ = {*axis, std::acos(std::max(least_cosine, -1.0)) + (complete ? 2 : 6) * step};
}

bool sees_the_same(const Footprint& a, const Footprint& b) {
  constexpr double near = kernels::radians(0.25);
  return length(a.cone().axis - b.cone().axis) < near &&
         std::abs(a.cone().radius - b.cone().radius) < near;
}

std::vector<Footprint> footprints_of(const Rig& rig) {
  std::vector<std::optional<Footprint>> made(rig.cameras.size());
  kernels::parallel_for(static_cast<int>(made.size()), 1, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) made[i].emplace(with_body_masked(rig, i), rig.ground);
  });
  std::vector<Footprint> footprints;
  for (auto& footprint : made) {
    if (footprint) footprints.push_back(std::move(*footprint));
  }
  return footprints;
}

}  // namespace seamline

#include "core/stitch/plan/coverage.h"

#include <algorithm>
#include <map>

#include "core/rig/pose.h"

namespace seamline {

Coverage::Coverage(const Rig& rig, const std::vector<Footprint>& cameras) : cameras_(cameras) {
  for (int camera = 0; camera < std::ssize(cameras); ++camera) {
    trace_outline(camera);
    // A mask's corner may lie between the nodes that the outline is traced on.
    for (const Mask& mask : rig.cameras[camera].masks) {
      if (!mask.include) trace_mask(camera, mask);
    }
  }
}

CameraSet Coverage::cameras_at(const Double3& direction) const {
  CameraSet seeing;
  for (std::size_t i = 0; i < cameras_.size(); ++i) {
    if (!cameras_[i].cone().touches({direction, 0})) continue;
    const auto pixel = cameras_[i].model().pixel_of(direction);
    seeing[i] = pixel && cameras_[i].outline().shows(*pixel);
  }
  return seeing;
}

/// Marching squares, over the footprint's grid.
void Coverage::trace_outline(int camera) {
  const Footprint& footprint = cameras_[camera];
  const Grid& grid = footprint.grid();
  std::map<std::pair<int, int>, int> crossings;
  for (const auto& [from, to, direction] : footprint.outline_crossings()) {
    crossings[std::minmax(from, to)] = add_vertex(camera, direction);
  }
  for (int node = 0; node + grid.columns + 1 < grid.size(); ++node) {
    if ((node + 1) % grid.columns == 0) continue;
    const int below = node + grid.columns;
    int last = -1;
    for (const auto& side :
         {std::pair(node, node + 1), {node + 1, below + 1}, {below, below + 1}, {node, below}}) {
      const auto found = crossings.find(side);
      if (found == crossings.end()) continue;
      if (last >= 0) add_arc(camera, last, found->second);
      last = last >= 0 ? -1 : found->second;
    }
  }
}

void Coverage::trace_mask(int camera, const Mask& mask) {
  const Footprint& footprint = cameras_[camera];
  const auto pixel_of = [](const Point& point) { return Double2{point.x, point.y}; };
  int last = -1;
  for (std::size_t i = 0; i < mask.polygon.size(); ++i) {
    const Double2 from = pixel_of(mask.polygon[i]);
    const Double2 side = pixel_of(mask.polygon[(i + 1) % mask.polygon.size()]) - from;
    const auto steps = static_cast<int>(
        std::clamp(std::ceil(std::hypot(side.x, side.y) / footprint.grid().step), 1.0, 1000.0));
    for (int step = i == 0 ? 0 : 1; step <= steps; ++step) {
      const Double2 pixel = from + side * (1.0 * step / steps);
      const auto direction = footprint.outline().bounds().contains(pixel)
                                 ? footprint.model().direction_of(pixel)
                                 : std::nullopt;
      const int vertex = direction ? add_vertex(camera, *direction) : -1;
      if (last >= 0 && vertex >= 0) add_arc(camera, last, vertex);
      last = vertex;
    }
  }
}

int Coverage::add_vertex(int camera, const Double3& direction) {
  const double aside = 2 / cameras_[camera].model().pixels_per_radian();
  const Double3 across =
      normalised(
          cross(direction, std::abs(direction.y) < 0.9 ? Double3{0, 1, 0} : Double3{1, 0, 0})) *
      aside;
  const Double3 along = cross(direction, across);
  const auto at = [&](const Double3& step) { return cameras_at(normalised(direction + step)); };
  vertices_.push_back({direction, {at(across), at(across * -1), at(along), at(along * -1)}});
  return static_cast<int>(vertices_.size()) - 1;
}

/// An arc that passes into another camera is cut, so that little of it is taken for an edge there.
void Coverage::add_arc(int camera, int from, int to, int halvings) {
  const auto others_at = [&](int vertex) {
    const auto& [a, b, c, d] = vertices_[vertex].seen_beside;
    return a & b & c & d;
  };
  if (halvings == 0 || others_at(from) == others_at(to)) {
    arcs_.push_back({camera, {from, to}});
    return;
  }
  const int middle =
      add_vertex(camera, normalised(vertices_[from].direction + vertices_[to].direction));
  add_arc(camera, from, middle, halvings - 1);
  add_arc(camera, middle, to, halvings - 1);
}

Coverage::Edge Coverage::edge_of(const CameraSet& live) const {
  const auto borders_black = [&](int vertex) {
    return std::ranges::any_of(vertices_[vertex].seen_beside,
                               [&](const CameraSet& seeing) { return (seeing & live).none(); });
  };
  Edge edge;
  std::vector<int> places(vertices_.size(), -1);
  const auto place_of = [&](int vertex) {
    if (places[vertex] < 0) {
      places[vertex] = static_cast<int>(edge.points.size());
      edge.points.push_back(vertices_[vertex].direction);
    }
    return places[vertex];
  };
  for (const auto& [camera, ends] : arcs_) {
    if (live[camera] && std::ranges::any_of(ends, borders_black)) {
      edge.arcs.push_back({place_of(ends[0]), place_of(ends[1])});
      edge.doubt = std::max(edge.doubt, 0.5 / cameras_[camera].model().pixels_per_radian());
    }
  }
  return edge;
}

std::optional<Double3> Coverage::nearest_seen(const Double3& direction,
                                              const CameraSet& live) const {
  std::optional<Double3> nearest;
  for (std::size_t i = 0; i < cameras_.size(); ++i) {
    const double room = cameras_[i].grid().step / cameras_[i].model().pixels_per_radian();
    for (int node = 0; live[i] && node < cameras_[i].grid().size(); ++node) {
      const auto& seen = cameras_[i].direction_of(node);
      if (seen && cameras_[i].edge_distance_of(node) > room &&
          (!nearest || dot(*seen, direction) > dot(*nearest, direction))) {
        nearest = seen;
      }
    }
  }
  return nearest;
}

}  // namespace seamline

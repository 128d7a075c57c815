#include "core/rig/body.h"

#include <algorithm>
#include <functional>
#include <map>

#include "core/rig/camera_model.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"

namespace seamline {
namespace {

constexpr int max_body_corners = 64;
/// Metres. A camera that is this near to a side is on it.
constexpr double on_the_side = 1e-3;

/// Marching squares: one polygon around all the pixels of a picture for which `inside` holds. Its
/// loops are joined by edges that go there and back, and so enclose nothing.
std::vector<Point> outline_where(const Camera& camera,
                                 const std::function<bool(const Double2&)>& inside) {
  constexpr int steps = 128;
  const double step = std::max(camera.width, camera.height) / static_cast<double>(steps);
  // The outermost nodes are all outside, and those next to them are past the picture too.
  const int columns = static_cast<int>(camera.width / step) + 6;
  const int rows = static_cast<int>(camera.height / step) + 6;
  const auto pixel_of = [&](int node) {
    const int row = node / columns;
    return Double2{node % columns - 2.0, row - 2.0} * step;
  };
  std::vector<char> is_inside(static_cast<std::size_t>(columns) * rows);
  for (int node = columns; node < columns * (rows - 1); ++node)
    is_inside[node] = (node + 1) % columns > 1 && inside(pixel_of(node));

  // From each crossing, as its nodes inside and outside, to the next one round the outline.
  using Crossing = std::pair<int, int>;
  std::map<Crossing, Crossing> next;
  for (int node = 0; node + columns + 1 < columns * rows; ++node) {
    if ((node + 1) % columns == 0) continue;
    const std::array cell{node, node + 1, node + columns + 1, node + columns};
    for (int i = 0; i < 4; ++i) {
      if (is_inside[cell[i]] != 0 || is_inside[cell[(i + 1) % 4]] == 0) continue;
      int last = i + 1;
      while (is_inside[cell[(last + 1) % 4]] != 0) ++last;
      next[{cell[(i + 1) % 4], cell[i]}] = {cell[last % 4], cell[(last + 1) % 4]};
    }
  }
  const auto point_of = [&](const Crossing& crossing) {
    Double2 in = pixel_of(crossing.first);
    Double2 out = pixel_of(crossing.second);
    for (int halving = 0; halving < 8; ++halving) {
      const Double2 middle = (in + out) * 0.5;
      (inside(middle) ? in : out) = middle;
    }
    return Point{out.x, out.y};
  };
  std::vector<Point> polygon;
  while (!next.empty()) {
    const Crossing first = next.begin()->first;
    for (Crossing at = first; next.contains(at); at = next.extract(at).mapped())
      polygon.push_back(point_of(at));
    polygon.insert(polygon.end(), {point_of(first), Point(polygon.front())});
  }
  return polygon;
}

}  // namespace

Body::Body(const std::vector<Point>& corners) {
  const int count = static_cast<int>(corners.size());
  if (count < 3 || count > max_body_corners) {
    refuse_rig("the body needs from 3 to " + std::to_string(max_body_corners) +
               " corners, or none, and has " + std::to_string(count));
  }
  const auto corner = [&](int i) { return Double3{corners[i % count].x, 0, corners[i % count].y}; };
  double area = 0;
  for (int i = 0; i < count; ++i) area += cross(corner(i), corner(i + 1)).y / 2;
  for (int i = 0; i < count; ++i) {
    const Double3 outward = cross(corner(i + 1) - corner(i), {0, area, 0});
    if (length(outward) > 0)
      sides_.push_back({normalised(outward), dot(normalised(outward), corner(i))});
  }
  if (!(std::abs(area) > 1e-6 && std::abs(area) < 1e12) ||
      std::ranges::any_of(corners, [&](const Point& own) { return distance_to(own) > 1e-3; })) {
    refuse_rig("the body's corners must go round a convex area, in their order");
  }
}

double Body::distance_to(const Point& place) const {
  double distance = -HUGE_VAL;
  for (const Side& side : sides_)
    distance = std::max(distance, side.distance_to({place.x, 0, place.y}));
  return distance;
}

bool Body::crosses(const Double3& from, const Double3& ray, double first, double last) const {
  for (const Side& side : sides_) {
    const double away = side.distance_to(from) + on_the_side;
    const double approach = -dot(side.outward, ray);
    if (approach > 0) first = std::max(first, away / approach);
    if (approach < 0) last = std::min(last, away / approach);
    if (approach == 0 && away > 0) return false;
  }
  return first < last;
}

bool Body::hides(const Double3& camera, const Double3& axis, double height,
                 const Double3& ray) const {
  const double to_ground = ray.y > 0 ? height / ray.y : HUGE_VAL;
  if (distance_to({camera.x, camera.z}) > -on_the_side) return crosses(camera, ray, 0, to_ground);
  if (crosses(camera, ray, to_ground / 2, to_ground)) return true;
  // A camera that is set into a side, and looks out of it, does not see behind itself.
  bool is_set_in = false;
  for (const Side& side : sides_) {
    if (side.distance_to(camera) < -height / 2 || dot(side.outward, axis) < 0.2) continue;
    if (dot(side.outward, ray) >= 0) return false;
    is_set_in = true;
  }
  return is_set_in;
}

std::vector<Point> body_of(const Rig& rig) {
  if (rig.body || !rig.ground) return rig.body.value_or(std::vector<Point>());
  Point least{HUGE_VAL, HUGE_VAL};
  Point most{-HUGE_VAL, -HUGE_VAL};
  for (const Camera& camera : rig.cameras) {
    const Double3 at = camera_position(camera);
    least = {std::min(least.x, at.x), std::min(least.y, at.z)};
    most = {std::max(most.x, at.x), std::max(most.y, at.z)};
  }
  // Cameras on a mast or in a row have no vehicle between them.
  if (rig.cameras.size() < 3 || std::min(most.x - least.x, most.y - least.y) < *rig.ground / 4)
    return {};
  // Nor have those that look in on a pitch, or straight down from a ceiling.
  double outwards = 0;
  for (const Camera& camera : rig.cameras) {
    const Double3 at = camera_position(camera);
    const Double3 out{at.x - (least.x + most.x) / 2, 0, at.z - (least.y + most.y) / 2};
    outwards += dot(out, axes_of(camera.rotation).z) / (length(out) + 1e-9);
  }
  if (outwards < 0.2 * static_cast<double>(rig.cameras.size())) return {};
  return {{least.x, most.y}, most, {most.x, least.y}, least};
}

Camera with_body_masked(const Rig& rig, int camera) {
  Camera masked = rig.cameras[camera];
  const std::vector<Point> corners = body_of(rig);
  if (corners.empty() || !rig.ground) return masked;
  const Body body(corners);
  const CameraModel model(masked);
  const Double3 position = camera_position(masked);
  const double height = *rig.ground - position.y;
  std::vector<Point> hidden = outline_where(masked, [&](const Double2& pixel) {
    const auto ray = model.direction_of(pixel);
    return !ray || body.hides(position, model.axes().z, height, *ray);
  });
  if (!hidden.empty()) masked.masks.push_back({.polygon = std::move(hidden)});
  return masked;
}

}  // namespace seamline

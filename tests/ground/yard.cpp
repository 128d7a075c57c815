#include "tests/ground/yard.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace seamline::test {
namespace {

constexpr double one_degree = std::numbers::pi / 180;

/// Turns axis `from` towards axis `to`.
Triple swung(Triple v, int from, int to, double degrees) {
  const double c = std::cos(degrees * one_degree);
  const double s = std::sin(degrees * one_degree);
  const double a = v[from];
  v[from] = a * c - v[to] * s;
  v[to] = a * s + v[to] * c;
  return v;
}

Triple in_rig_axes(const Rotation& turn, const Triple& v) {
  return swung(swung(swung(v, 0, 1, turn.roll), 1, 2, turn.pitch), 2, 0, turn.yaw);
}

/// Waves in all directions, of which the shortest is 1 long.
Triple waves_at(double x, double y) {
  std::array<double, 2> sums{};
  for (int wave = 0; wave < 10; ++wave) {
    static const auto ways = [] {
      std::array<Point, 10> all;
      for (int i = 0; i < 10; ++i) {
        const double rate = 2 * std::numbers::pi / std::pow(1.23, i);
        all[i] = {rate * std::cos(2.4 * i), rate * std::sin(2.4 * i)};
      }
      return all;
    }();
    sums[wave % 2] += std::sin(x * ways[wave].x + y * ways[wave].y + wave);
  }
  const double grey = 0.45 + 0.03 * (sums[0] + sums[1]);
  return {grey + 0.01 * sums[0], grey, grey - 0.01 * sums[1]};
}

bool meets_car(const Triple& from, const Triple& ray, double ground) {
  const Triple least{-0.99, ground - 1.4, -2.19};
  const Triple most{0.99, ground, 2.19};
  double enters = 0;
  double leaves = 1e9;
  for (int i = 0; i < 3; ++i) {
    const double a = (least[i] - from[i]) / ray[i];
    const double b = (most[i] - from[i]) / ray[i];
    enters = std::max(enters, std::min(a, b));
    leaves = std::min(leaves, std::max(a, b));
  }
  return enters < leaves;
}

}  // namespace

Rig car_rig(int width, int map_side) {
  Rig rig{.output = {.projection = "top-down", .width = map_side, .height = map_side, .span = 12},
          .ground = 0.9};
  for (const auto& [rotation, position] : {std::pair(Rotation{2, -25, 3}, Triple{-0.1, 0.2, 2.2}),
                                           {{91, -45, -2}, {1, -0.15, 0.7}},
                                           {{-177, -35, 1}, {0.05, 0.05, -2.2}},
                                           {{-88, -48, 2}, {-1, -0.1, 0.6}}}) {
    rig.cameras.push_back({.input = rig.input_count(),
                           .width = width,
                           .height = width * 3 / 4,
                           .lens = lens_with_fov("equidistant", 200, width, width * 3 / 4),
                           .rotation = rotation,
                           .position = position});
  }
  return rig;
}

Triple Yard::ground_at(double right, double forward) const {
  return waves_at(right / finest, forward / finest);
}

Triple Yard::seen(const Rig& rig, const Triple& from, const Triple& ray) const {
  const double ground = rig.ground.value_or(0);
  if (has_car && meets_car(from, ray, ground)) return {1, 0, 1};
  const Triple start = swung(from, 2, 0, heading);
  const Triple way = swung(ray, 2, 0, heading);
  const double to_ground = way[1] > 0 ? (ground - start[1]) / way[1] : 1e9;
  const double to_wall = wall > 0 && way[0] > 0 ? (wall - start[0]) / way[0] : 1e9;
  const auto at = [&](int axis) {
    return start[axis] + way[axis] * std::min(to_ground, to_wall) + (axis == 2 ? driven : 0);
  };
  if (to_wall < to_ground && at(1) > ground - 3) return ground_at(at(2), at(1));
  // The far ground fades into the sky, where it would alias.
  const double clear = way[1] > 0 ? std::clamp(2 - to_ground / (12 * ground), 0.0, 1.0) : 0;
  Triple colour{};
  const Triple near =
      clear > 0 ? ground_at(start[0] + way[0] * to_ground, start[2] + way[2] * to_ground + driven)
                : Triple{};
  const Triple sky =
      clear < 1 ? waves_at(4 * way[0] + 2 * way[1], 4 * way[2] - 3 * way[1]) : Triple{};
  for (int c = 0; c < 3; ++c) colour[c] = std::lerp(sky[c], near[c], clear);
  return colour;
}

std::vector<Picture> Yard::film(const Rig& rig, const std::vector<double>& gains) const {
  std::vector<Picture> pictures;
  for (const Camera& camera : rig.cameras) {
    const double gain = gains.empty() ? 1 : std::pow(gains[pictures.size()], 0.45);
    const std::array axes{in_rig_axes(camera.rotation, {1, 0, 0}),
                          in_rig_axes(camera.rotation, {0, 1, 0}),
                          in_rig_axes(camera.rotation, {0, 0, 1})};
    // Picture asks for each channel in turn.
    std::vector<Triple> colours;
    for (int i = 0; i < camera.width * camera.height; ++i) {
      const int row = i / camera.width;
      const double u = (i % camera.width - camera.lens.centre.x) / camera.lens.focal.x;
      const double v = (row - camera.lens.centre.y) / camera.lens.focal.y;
      const double angle = std::sqrt(u * u + v * v) + 1e-12;
      const double scale = std::sin(angle) / angle;
      Triple ray{};
      for (int c = 0; c < 3; ++c)
        ray[c] = (axes[0][c] * u + axes[1][c] * v) * scale + axes[2][c] * std::cos(angle);
      Triple& colour = colours.emplace_back(seen(rig, camera.position.value_or(Triple{}), ray));
      for (double& level : colour) level = std::clamp((level + 0.099) * gain - 0.099, 0.0, 1.0);
    }
    pictures.emplace_back(frame_format(PixelFormat::rgba, camera.width, camera.height),
                          [&](double x, double y) {
                            return colours[std::lround(y) * camera.width + std::lround(x)];
                          });
  }
  return pictures;
}

Picture Yard::map(Size size, double span, double yaw) const {
  return {frame_format(PixelFormat::rgba, size.width, size.height), [&](double x, double y) {
            const Point place = place_on_map(size, span, yaw, x, y);
            return ground_at(place.x, place.y);
          }};
}

Point place_on_map(Size size, double span, double yaw, double x, double y) {
  const double metres = span / size.width;
  const Triple place =
      swung({(x + 0.5 - size.width / 2.0) * metres, 0, (size.height / 2.0 - y - 0.5) * metres}, 2,
            0, yaw);
  return {place[0], place[2]};
}

Point pixel_showing(const Rig& rig, int camera, const Point& place) {
  const auto [x, y, z] = rig.cameras[camera].position.value_or(Triple{});
  const Triple ray{place.x - x, rig.ground.value_or(0) - y, place.y - z};
  const double length = std::hypot(ray[0], ray[1], ray[2]);
  return reference_pixel(rig.cameras[camera], {ray[0] / length, ray[1] / length, ray[2] / length})
      .value_or(Point{});
}

Likeness likeness_of(const Picture& drawn, const Picture& truth) {
  const FrameFormat& format = drawn.format();
  double squares = 0;
  double count = 0;
  for (int y = 0; y < format.height; ++y) {
    for (int x = 0; x < format.width; ++x) {
      if (drawn.code(3, x, y) == 0) continue;
      ++count;
      for (int c = 0; c < 3; ++c) squares += std::pow(drawn.code(c, x, y) - truth.code(c, x, y), 2);
    }
  }
  return {10 * std::log10(3 * count * 255 * 255 / squares), count / format.width / format.height};
}

}  // namespace seamline::test

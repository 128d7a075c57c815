// Raw cameras that film a slanted wall, drawn from OpenCV's formulas with none of Seamline's code.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

namespace seamline::test::wall {

using Vector = std::array<double, 3>;

inline double dot3(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// The wall is where dot3(normal, point) = distance. Straight ahead it is 2 m away.
inline constexpr Vector normal{-0.28, 0.0, 0.96};
inline constexpr double distance = 1.92;

/// Smooth noise, with a feature for each unit.
inline double noise(double u, double v) {
  const auto lattice = [](double i, double j) {
    std::uint32_t hash = static_cast<std::uint32_t>(static_cast<int>(i)) * 0x9e3779b1U ^
                         static_cast<std::uint32_t>(static_cast<int>(j)) * 0x85ebca6bU;
    hash = (hash ^ hash >> 15) * 0x2c1b3c6dU;
    return ((hash ^ hash >> 13) * 0x297a2d39U >> 24) / 255.0 - 0.5;
  };
  const double i = std::floor(u);
  const double j = std::floor(v);
  const auto ease = [](double t) { return t * t * (3 - 2 * t); };
  const auto row = [&](double at) {
    return std::lerp(lattice(i, at), lattice(i + 1, at), ease(u - i));
  };
  return std::lerp(row(j), row(j + 1), ease(v - j));
}

struct RawCamera {
  int width = 640;
  int height = 360;
  double focal = 700;
  double cx = 300;
  double cy = 190;
  double k1 = -0.2;
  double yaw = 3;  ///< Degrees to the right.
  double x = -0.075;
  bool fisheye = false;
  double detail = 350;  ///< Of the wall's texture, which suits this many pixels to a metre.

  [[nodiscard]] Vector to_world(const Vector& own, double sign = 1) const {
    const double angle = sign * yaw * std::numbers::pi / 180;
    return {own[0] * std::cos(angle) + own[2] * std::sin(angle), own[1],
            own[2] * std::cos(angle) - own[0] * std::sin(angle)};
  }

  /// In the camera's own coordinates.
  [[nodiscard]] Vector ray_at(double u, double v) const {
    const double a = (u - cx) / focal;
    const double b = (v - cy) / focal;
    const double seen = std::max(std::hypot(a, b), 1e-12);
    double radius = seen;
    for (int i = 0; i < 6; ++i) {
      radius -= (radius * (1 + k1 * radius * radius) - seen) / (1 + 3 * k1 * radius * radius);
    }
    const double sideways = (fisheye ? std::sin(radius) : radius) / seen;
    return {a * sideways, b * sideways, fisheye ? std::cos(radius) : 1};
  }

  /// Where a pixel's ray meets the wall, in the camera's own coordinates.
  [[nodiscard]] Vector point_at(double u, double v) const {
    const Vector ray = ray_at(u, v);
    const double length = (distance - normal[0] * x) / std::max(dot3(normal, to_world(ray)), 1e-3);
    return {ray[0] * length, ray[1] * length, ray[2] * length};
  }

  /// True if this camera shows a point in another's coordinates, at least `margin` pixels inside.
  [[nodiscard]] bool shows(const RawCamera& other, const Vector& point, double margin) const {
    Vector world = other.to_world(point);
    world[0] += other.x - x;
    const Vector own = to_world(world, -1);
    const double sideways = std::hypot(own[0], own[1]);
    const double radius = fisheye ? std::atan2(sideways, own[2]) : sideways / own[2];
    const double scale = focal * radius * (1 + k1 * radius * radius) / sideways;
    const double u = cx + own[0] * scale;
    const double v = cy + own[1] * scale;
    return std::min({u, v, width - 1 - u, height - 1 - v}) >= margin;
  }

  /// Red grows to the right and blue downwards, so a colour tells where on the wall it is.
  [[nodiscard]] std::array<int, 3> colour_of(const Vector& own) const {
    const Vector point = to_world(own);
    const double u = point[0] + x;
    const double v = point[1];
    const double grey = 120 + 90 * noise(u * detail / 3, v * detail / 3) +
                        70 * noise(u * detail / 8 + 50, v * detail / 8);
    const auto byte = [](double value) {
      return std::clamp(static_cast<int>(std::lround(value)), 0, 255);
    };
    return {byte(grey + 40 * std::tanh(u)), byte(grey), byte(grey + 40 * std::tanh(v))};
  }

  /// Rows of R, G and B.
  [[nodiscard]] std::vector<std::uint8_t> picture() const {
    std::vector<std::uint8_t> bytes;
    for (int i = 0; i < width * height; ++i) {
      const int row = i / width;
      for (const int value : colour_of(point_at(i % width, row))) bytes.push_back(value);
    }
    return bytes;
  }

  /// As a camera of a rig file. `shift` moves it to the right in a frame of `frame_width`.
  [[nodiscard]] std::string json(const std::string& more = "", int shift = 0,
                                 int frame_width = 0) const {
    using std::to_string;
    return R"({"size": [)" + to_string(std::max(frame_width, width)) + ", " + to_string(height) +
           R"(], "lens": {"model": ")" + (fisheye ? "equidistant" : "rectilinear") +
           R"(", "focal": [)" + to_string(focal) + ", " + to_string(focal) + R"(], "centre": [)" +
           to_string(cx + shift) + ", " + to_string(cy) + R"(], "radial": [)" + to_string(k1) +
           R"(, 0, 0, 0]}, "rotation": {"yaw": )" + to_string(yaw) + R"(}, "position": [)" +
           to_string(x) + ", 0, 0]" + more + "}";
  }
};

inline constexpr RawCamera left_camera{};
inline constexpr RawCamera right_camera{.cx = 331, .cy = 184, .k1 = -0.15, .yaw = -2, .x = 0.075};

/// At half the size, for tests that do not measure accuracy.
inline RawCamera halved(RawCamera camera) {
  camera.width /= 2, camera.height /= 2;
  camera.focal /= 2, camera.cx /= 2, camera.cy /= 2, camera.detail /= 2;
  return camera;
}

inline std::string rig_of(const std::vector<std::string>& cameras) {
  std::string list;
  for (const std::string& camera : cameras) list += (list.empty() ? "" : ", ") + camera;
  return R"({"version": 1, "output": {"size": [64, 32]}, "cameras": [)" + list + "]}";
}

}  // namespace seamline::test::wall

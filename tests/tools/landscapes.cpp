#include "tests/tools/landscapes.h"

#include <algorithm>

namespace seamline::test::fisheye {
namespace {

using kernels::pi;

double clear_sky(const Double3& ray) { return 215 + 35 * ray.y; }

/// Houses with rows of like windows, round a paved square.
double town(const Double3& ray, unsigned seed) {
  const Double3 at = wall_point({0, 48, 0}, ray, {14, 50, 19});
  if (at.y > 49.99)
    return 70 + 25 * blocks(at.x * 2, at.z * 2, seed) + 30 * clouds(at.x, at.z, seed);
  const bool is_side = std::abs(at.x) > 13.99;
  const double along = is_side ? at.z + 100 * at.x : at.x + 100 * at.z;
  const double height = 50 - at.y;
  const double house = blocks(along / 6, 0, seed);
  if (height > 6 + 9 * house) return clear_sky(ray);
  const bool is_window = std::fmod(along + 4000, 2) < 1 && std::fmod(height, 3) > 1.4;
  return is_window ? 25 + 50 * blocks(along / 2, height / 3, seed)
                   : 90 + 80 * blocks(along / 6, 1, seed);
}

/// Leaves and grass, and no straight edge.
double wood(const Double3& ray, unsigned seed) {
  const double u = ray.x / (1 + std::abs(ray.y));
  const double v = ray.z / (1 + std::abs(ray.y));
  if (clouds(4 * u, 4 * v, seed) - ray.y > 0.55) return 215 + 40 * clouds(5 * u, 5 * v, seed + 1);
  return 75 + 90 * clouds(14 * u, 14 * v, seed + (ray.y > 0 ? 2 : 3));
}

/// Bare walls with some pictures, a ceiling with a few lamps, and floorboards.
double room(const Double3& ray, unsigned seed) {
  const Double3 at = wall_point({0.4, 0, -0.3}, ray, {2.5, 1.4, 3.2});
  if (at.y < -1.399) return blocks(at.x * 2, at.z * 2, seed) > 0.93 ? 250 : 190;
  if (at.y > 1.399) return 70 + 30 * blocks(at.x * 6, at.z, seed);
  const bool is_side = std::abs(at.x) > 2.499;
  const double along = is_side ? at.z + 100 * at.x : at.x + 100 * at.z;
  if (blocks(along * 1.5, at.y * 1.1, seed) < 0.7) return is_side ? 150 : 165;
  return 40 + 130 * blocks(along * 4.5, at.y * 3.3, seed + 1);
}

/// Faint ground and low hills.
double plain(const Double3& ray, unsigned seed) {
  if (-ray.y > 0.04 + 0.12 * clouds(5 * ray.x, 5 * ray.z, seed)) return clear_sky(ray);
  const double scale = 25 / (1 + std::abs(ray.y));
  return 100 + 50 * clouds(ray.x * scale, ray.z * scale, seed + 1);
}

}  // namespace

double hashed(int x, int y, unsigned seed) {
  std::uint32_t n = x * 0x9E3779B1U ^ y * 0x85EBCA77U ^ seed * 0xC2B2AE3DU;
  n = (n ^ n >> 15) * 0x2C1B3C6DU;
  n = (n ^ n >> 12) * 0x297A2D39U;
  return (n ^ n >> 15) / 4294967296.0;
}

double blocks(double x, double y, unsigned seed) {
  return hashed(static_cast<int>(x + 4096), static_cast<int>(y + 4096), seed);
}

double clouds(double x, double y, unsigned seed) {
  double sum = 0;
  for (const double octave : {1.0, 2.3, 5.1}) {
    const double u = x * octave + 4096;
    const double v = y * octave + 4096;
    const int i = static_cast<int>(u);
    const int j = static_cast<int>(v);
    const auto along = [&](int row) {
      return std::lerp(hashed(i, row, seed), hashed(i + 1, row, seed), u - i);
    };
    sum += (std::lerp(along(j), along(j + 1), v - j) - 0.5) / std::sqrt(octave);
  }
  return sum / 2;
}

Double3 wall_point(const Double3& start, const Double3& ray, const Double3& box) {
  const auto distance = [](double from, double step, double half) {
    return (half - (step < 0 ? -from : from)) / std::max(std::abs(step), 1e-12);
  };
  return start + ray * std::min({distance(start.x, ray.x, box.x), distance(start.y, ray.y, box.y),
                                 distance(start.z, ray.z, box.z)});
}

char to_byte(double grey) { return static_cast<char>(std::lround(std::clamp(grey, 0.0, 255.0))); }

double GreyPicture::grey_towards(const Double3& point) const {
  const double u = (std::atan2(point.x, point.z) / (2 * pi) + 1.5) * width - 0.5;
  const double v = std::clamp((std::asin(point.y / length(point)) / pi + 0.5) * height - 0.5, 0.0,
                              height - 1.001);
  const int x = static_cast<int>(u);
  const int y = static_cast<int>(v);
  const auto along = [&](int row) {
    const auto at = [&](int column) -> double {
      return static_cast<unsigned char>(pixels[row * width + column % width]);
    };
    return std::lerp(at(x), at(x + 1), u - x);
  };
  return std::lerp(along(y), along(y + 1), v - y);
}

std::string GreyPicture::as_pgm() const {
  return "P5\n" + std::to_string(width) + " " + std::to_string(height) + "\n255\n" + pixels;
}

GreyPicture procedural_scene(Landscape landscape, unsigned seed) {
  constexpr int height = 1024;
  const auto grey_of = std::array{town, wood, room, plain}[static_cast<int>(landscape)];
  GreyPicture scene{2 * height, height, {}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < scene.width; ++x) {
      scene.pixels += to_byte(grey_of(
          kernels::direction_at(((x + 0.5) / height - 1) * pi, (0.5 - (y + 0.5) / height) * pi),
          seed));
    }
  }
  return scene;
}

}  // namespace seamline::test::fisheye

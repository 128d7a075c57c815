// The test scene: a paved square with buildings around it and spheres in it, ray-traced.
// Lengths are metres, from the rig's centre.
#pragma once

#include <array>

#include "kernels/geometry/vector.h"
#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

struct Sphere {
  Float3 centre;
  float radius;
  Float3 colour;
};

struct Sight {
  Float3 colour;   ///< R'G'B' from 0 to 1.
  float distance;  ///< sky_distance for the sky.
};

inline constexpr float sky_distance = 1e6F;

namespace scenery {

inline constexpr float ground_below = 1.6F;
inline constexpr float square_radius = 20;

SEAMLINE_HOST_DEVICE int floor_of(float v) { return static_cast<int>(v + 65536.0) - 65536; }

/// From 0 to 1.
SEAMLINE_HOST_DEVICE float hash(int x, int y) {
  std::uint32_t h =
      static_cast<std::uint32_t>(x) * 0x9E3779B1U + static_cast<std::uint32_t>(y) * 0x85EBCA77U;
  h = (h ^ h >> 15) * 0x2C1B3C6DU;
  return static_cast<float>(static_cast<int>((h ^ h >> 13) & 0xFFFF)) / 65535;
}

/// Smooth, from -0.5 to 0.5, with features about 1 apart.
SEAMLINE_HOST_DEVICE float noise(float x, float y) {
  const int column = floor_of(x);
  const int row = floor_of(y);
  const auto ease = [](float t) { return t * t * (3 - 2 * t); };
  const float s = ease(x - column);
  const float t = ease(y - row);
  const float top = hash(column, row) * (1 - s) + hash(column + 1, row) * s;
  const float bottom = hash(column, row + 1) * (1 - s) + hash(column + 1, row + 1) * s;
  return top * (1 - t) + bottom * t - 0.5F;
}

SEAMLINE_HOST_DEVICE Float3 mix(const Float3& a, const Float3& b, float share) {
  return a + (b - a) * clamped(share, 0.0F, 1.0F);
}

SEAMLINE_HOST_DEVICE Float3 sky(const Float3& ray) {
  const float height = greater(-ray.y, 0.0F);
  const float x = ray.x / (height + 0.3F);
  const float y = ray.z / (height + 0.3F);
  const float cloud =
      noise(2 * x, 2 * y) + 0.5F * noise(5 * x + 9, 5 * y) + 0.25F * noise(13 * x, 13 * y);
  return mix(mix({0.66F, 0.78F, 0.88F}, {0.25F, 0.45F, 0.78F}, height * 1.3F), {0.9F, 0.9F, 0.9F},
             2 * cloud);
}

SEAMLINE_HOST_DEVICE Float3 ground(float x, float z) {
  // Askew, so that no line between tiles lies where a seam is likely.
  const int column = floor_of(0.94F * x + 0.34F * z + 0.5F);
  const int row = floor_of(0.94F * z - 0.34F * x + 0.5F);
  const float radius = std::sqrt(x * x + z * z);
  // Fine detail fades with distance, as it would alias there.
  const float near = 1 / (1 + radius * radius / 40);
  const float shade = ((column + row) % 2 == 0 ? 0.9F : 1.05F) + 0.2F * (hash(column, row) - 0.5F) +
                      0.25F * noise(4 * x, 4 * z) + 0.4F * near * noise(17 * x, 17 * z);
  const bool line = std::abs(radius - 3) < 0.06F || std::abs(radius - 9) < 0.15F;
  if (line) return {0.88F, 0.88F, 0.85F};
  return (radius < 9 ? Float3{0.27F, 0.5F, 0.25F} : Float3{0.55F, 0.5F, 0.45F}) * shade;
}

/// `along` is the turn round the square from 0 to 1. False above the roofs.
SEAMLINE_HOST_DEVICE bool building(float along, float height, Float3& colour) {
  constexpr int houses = 18;
  const int house = floor_of(along * houses) % houses;
  const float across = along * houses - floor_of(along * houses);
  const float eaves = 3 * (2 + floor_of(3 * hash(house, 1)));
  if (height > eaves + 2.5F * (1 - std::abs(2 * across - 1))) return false;

  const int window = floor_of(across * 3);
  const int storey = floor_of(height / 3);
  const bool glass = height < eaves &&
                     std::abs(across * 3 - window - 0.5F) < 0.15F + 0.12F * hash(house, 5) &&
                     std::abs(height / 3 - storey - 0.55F) < 0.25F;
  const Float3 wall{0.45F + 0.4F * hash(house, 2), 0.4F + 0.35F * hash(house, 3),
                    0.3F + 0.4F * hash(house, 4)};
  const float x = (house + across) * 7;
  colour = (glass ? Float3{0.15F, 0.2F, 0.3F} * (0.6F + 1.4F * hash(3 * house + window, storey + 7))
                  : wall * (height < eaves ? 1.0F : 0.7F)) *
           (1 + 0.2F * noise(x, height) + 0.3F * noise(4 * x, 4 * height));
  return true;
}

SEAMLINE_HOST_DEVICE Float3 skin(const Sphere& sphere, const Float3& normal) {
  const float light = 0.8F + 0.25F * dot(normal, {0.4F, -0.8F, -0.45F});
  const float x = normal.x + 0.6F * normal.z;
  const float y = normal.y - 0.5F * normal.z;
  return sphere.colour * (light * (1 + 0.6F * noise(4 * x, 4 * y) + 0.4F * noise(11 * y, 11 * x)));
}

}  // namespace scenery

/// What a unit ray meets. Only the spheres whose bits are set in `candidates` are tried.
SEAMLINE_HOST_DEVICE Sight trace(const Float3& origin, const Float3& ray, const Sphere* spheres,
                                 std::uint32_t candidates) {
  using namespace scenery;
  float nearest =
      ray.y > 1e-6F && origin.y < ground_below ? (ground_below - origin.y) / ray.y : sky_distance;
  const Sphere* struck = nullptr;
  for (const Sphere* sphere = spheres; candidates != 0; ++sphere, candidates >>= 1) {
    if ((candidates & 1) == 0) continue;
    const Float3 to_centre = sphere->centre - origin;
    const float along = dot(to_centre, ray);
    const Float3 aside = to_centre - ray * along;
    const float inside = sphere->radius * sphere->radius - dot(aside, aside);
    const float distance = inside > 0 ? along - std::sqrt(inside) : -1;
    if (distance > 0 && distance < nearest) {
      nearest = distance;
      struck = sphere;
    }
  }
  if (struck != nullptr) {
    return {skin(*struck, (origin + ray * nearest - struck->centre) * (1 / struck->radius)),
            nearest};
  }

  const float a = ray.x * ray.x + ray.z * ray.z + 1e-12F;
  const float b = origin.x * ray.x + origin.z * ray.z;
  const float c = origin.x * origin.x + origin.z * origin.z - square_radius * square_radius;
  const float to_wall = (std::sqrt(greater(b * b - a * c, 0.0F)) - b) / a;
  const Float3 point = origin + ray * lesser(nearest, to_wall);
  if (nearest < to_wall && nearest < sky_distance) return {ground(point.x, point.z), nearest};
  const float along = std::atan2(point.x, point.z) / static_cast<float>(2 * pi) + 1.02F;
  if (Float3 colour{}; c < 0 && building(along, ground_below - point.y, colour))
    return {colour, to_wall};
  return {sky(ray), sky_distance};
}

/// Reads an equirectangular RGBA picture.
SEAMLINE_HOST_DEVICE Float3 look_up(const ConstPlaneView& picture, const Float3& ray) {
  constexpr auto turn = static_cast<float>(2 * pi);
  const float x = (std::atan2(ray.x, ray.z) / turn + 0.5F) * picture.width - 0.5F;
  const float y = (std::atan2(ray.y, std::sqrt(ray.x * ray.x + ray.z * ray.z)) * 2 / turn + 0.5F) *
                      picture.height -
                  0.5F;
  const int column = scenery::floor_of(x);
  const int row = scenery::floor_of(y);
  const auto texel = [&](int i, int j) {
    const std::uint8_t* p = picture.row(clamped(row + j, 0, picture.height - 1)) +
                            4 * ((column + i + picture.width) % picture.width);
    return Float3{static_cast<float>(p[0]), static_cast<float>(p[1]), static_cast<float>(p[2])};
  };
  return scenery::mix(scenery::mix(texel(0, 0), texel(1, 0), x - column),
                      scenery::mix(texel(0, 1), texel(1, 1), x - column), y - row) *
         (1.0F / 255);
}

}  // namespace seamline::kernels

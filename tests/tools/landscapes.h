// Scenes to film, made from a seed, and the textures that they are made of.
#pragma once

#include <array>
#include <string>

#include "kernels/geometry/vector.h"

namespace seamline::test::fisheye {

using kernels::Axes;
using kernels::Double2;
using kernels::Double3;

struct GreyPicture {
  int width = 0;
  int height = 0;
  std::string pixels;

  [[nodiscard]] std::string as_pgm() const;
  /// Of an equirectangular picture, towards a point.
  [[nodiscard]] double grey_towards(const Double3& point) const;
};

/// Half of a plain is blank sky, and its ground is faint.
enum class Landscape { town, wood, room, plain };
inline constexpr std::array landscapes{Landscape::town, Landscape::wood, Landscape::room,
                                       Landscape::plain};

/// Equirectangular, 2048 by 1024.
GreyPicture procedural_scene(Landscape landscape, unsigned seed);

/// From 0 to 1, and the same for the same numbers.
double hashed(int x, int y, unsigned seed);
/// The same for each unit square.
double blocks(double x, double y, unsigned seed);
/// Value noise from -0.5 to 0.5, in three octaves.
double clouds(double x, double y, unsigned seed);

/// Where a ray from `start` leaves a box of these half sizes.
Double3 wall_point(const Double3& start, const Double3& ray, const Double3& box);

char to_byte(double grey);

}  // namespace seamline::test::fisheye

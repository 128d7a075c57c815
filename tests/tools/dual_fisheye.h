// Draws what a 360 camera's two fisheyes record, with the faults of real ones. It has its own
// optics, so that it shares no mistake with the calibrator.
#pragma once

#include <array>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tests/tools/landscapes.h"

namespace seamline::test::fisheye {

struct Fisheye {
  int input = 0;
  std::array<int, 4> area{};  ///< Left, top, right and bottom of its part of the input's frame.
  Double2 centre{};           ///< The pixel on the axis.
  Double2 rim_centre{};
  double radius = 0;  ///< In pixels, where the rim has faded by half.
  Axes axes{};        ///< In the scene.
  double gain = 1;
};

struct DualFisheye {
  std::array<Fisheye, 2> lenses;
  int width = 0;  ///< Of each input.
  int height = 0;
  double fov = 195;
  /// The radius is tan(k a) / k for a positive k, and sin(k a) / k for a negative one: 0.5 is
  /// stereographic, and -0.5 equisolid.
  double curve = 0;
  double rim_light = 1;         ///< The share of the brightness that is left just inside the rim.
  double rim_softness = 0;      ///< The share of the radius over which the picture fades out.
  double corner_grey = 0;       ///< Outside the circles.
  double corner_noise = 0;      ///< Standard deviations, in grey levels.
  double noise = 0;             ///< Inside the circles.
  double reflection = 0;        ///< Of the scene, in a ring on the lens's barrel and as a fringe.
  bool has_logo = false;        ///< In a corner.
  double baseline = 0;          ///< Metres between the lenses.
  bool has_hand = false;        ///< 15 cm away, across the seam.
  std::optional<Double3> room;  ///< Metres to the walls and the floor; without it all is far away.

  /// `point` is in metres from the middle of the camera. Empty where the lens does not show it.
  [[nodiscard]] std::optional<Double2> pixel_of(int index, const Double3& point) const;
  /// The point of the scene in a direction from the middle of the camera, behind the hand.
  [[nodiscard]] Double3 scene_point(const Double3& direction) const;
  [[nodiscard]] std::vector<GreyPicture> film(const GreyPicture& scene, unsigned seed) const;
  [[nodiscard]] std::string description() const;
};

/// 185 to 220 degrees, each lens with any roll, in one frame or two, with a random mix of faults.
DualFisheye random_dual_fisheye(std::mt19937& random);

/// As Samsung's Gear 360: upright circles that touch and are cut on all sides, with dark soft rims.
DualFisheye touching_dual_fisheye(const Axes& pose);

}  // namespace seamline::test::fisheye

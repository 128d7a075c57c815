// Insta360's calibration of two lenses, which it calls an offset: numbers with `_` between them.
#pragma once

#include <array>
#include <string_view>

#include "seamline/rig.h"

namespace seamline::recordings {

struct Insta360Lenses {
  /// Each on its own whole sensor, with an omni lens. The first looks ahead.
  std::array<Camera, 2> cameras;
  double usable_angle = 0;  ///< Radians from the axis, short of the dark rim.
  bool curve_is_known = true;
};

/// Reads versions 1, 2, 3 and 6. Throws if the numbers are not two fisheyes'.
Insta360Lenses parse_insta360_lenses(std::string_view offset);

}  // namespace seamline::recordings

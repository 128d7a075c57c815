// Bicubic interpolation from bilinear reads.
#pragma once

#include "kernels/geometry/vector.h"

namespace seamline::kernels {

/// One axis of Keys' cubic with a = -0.75, as Hugin and OpenCV have it, in three linear reads: the
/// middle two samples weigh the same way, so one read between them does for both.
///
/// In two dimensions the four corners, which weigh at most 1% each, are left out.
struct CubicTaps {
  static constexpr float a = -0.75F;

  float middle;   ///< The coordinate halfway between the middle two samples.
  float past;     ///< How far the point is past that: from -0.5 to 0.5.
  float outer;    ///< What the first and the last sample weigh together.
  float between;  ///< The coordinate of the middle read, to a thousandth of a sample.

  SEAMLINE_HOST_DEVICE explicit CubicTaps(float coordinate)
      : middle(std::rint(coordinate)),
        past(coordinate - middle),
        outer(a / 4 - a * (past * past)),
        between(coordinate + past * outer * (0.446F / a)) {}
};

/// Calls add(coordinates, weight) for the five bilinear reads that make a bicubic one.
template <class Add>
SEAMLINE_HOST_DEVICE void for_each_cubic_tap(const Float2& at, Add add) {
  const CubicTaps x(at.x);
  const CubicTaps y(at.y);
  // The others make up for the corners.
  const float corners = x.outer * y.outer;
  const float beside = (x.outer - corners) + (x.outer - corners) * corners;
  const float upright = (y.outer - corners) + (y.outer - corners) * corners;
  add(Float2{x.between, y.between}, 1 - beside - upright);
  add(Float2{x.middle - 1.5F, y.between}, beside * (0.5F - x.past));
  add(Float2{x.middle + 1.5F, y.between}, beside * (0.5F + x.past));
  add(Float2{x.between, y.middle - 1.5F}, upright * (0.5F - y.past));
  add(Float2{x.between, y.middle + 1.5F}, upright * (0.5F + y.past));
}

}  // namespace seamline::kernels

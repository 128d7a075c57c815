#pragma once

#include "kernels/geometry/vector.h"
#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

/// Mixes read(column, row) of the four elements around a point. Element i lies at i; columns are
/// clamped, and rows are the reader's business.
template <class Read>
SEAMLINE_HOST_DEVICE auto bilinear(const Float2& at, int width, Read read) {
  const float x = clamped(at.x, 0.0F, width - 1.0F);
  const int left = static_cast<int>(x);
  const int right = lesser(left + 1, width - 1);
  const int top = static_cast<int>(at.y + 1) - 1;
  const float across = x - left;
  const float down = at.y - top;
  return (read(left, top) * (1 - across) + read(right, top) * across) * (1 - down) +
         (read(left, top + 1) * (1 - across) + read(right, top + 1) * across) * down;
}

/// `at` lies inside the plane.
template <class Element>
SEAMLINE_HOST_DEVICE Element nearest_element(const ConstPlaneView& plane, const Float2& at) {
  const Float2 shifted = at + Float2{0.5F, 0.5F};
  return plane.row<const Element>(static_cast<int>(shifted.y))[static_cast<int>(shifted.x)];
}

/// With all edges clamped.
template <class Element>
SEAMLINE_HOST_DEVICE auto interpolate(const ConstPlaneView& plane, const Float2& at) {
  return bilinear({at.x, clamped(at.y, 0.0F, plane.height - 1.0F)}, plane.width, [&](int x, int y) {
    return plane.row<const Element>(lesser(y, plane.height - 1))[x];
  });
}

}  // namespace seamline::kernels

#pragma once

#include <array>

#include "seamline/frame.h"

namespace seamline {

struct PlaneShape {
  int width = 0;
  int height = 0;
  int element_size = 0;  ///< 0 where the format has no such plane.

  bool operator==(const PlaneShape&) const = default;
};

std::array<PlaneShape, 3> plane_shapes(const FrameFormat& format);

bool is_rgb(PixelFormat pixels);

}  // namespace seamline

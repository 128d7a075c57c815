#pragma once

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

/// Makes words of grey or three-byte pixels, as a GPU's textures hold none of three bytes.
struct WidenStep {
  ConstPlaneView source;
  int element_size;  ///< 1 or 3.
  PlaneView words;   ///< Aligned.

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const std::uint8_t* pixel = source.row(y) + x * element_size;
    const std::uint32_t colours =
        element_size == 1 ? pixel[0] * 0x010101 : pixel[0] | pixel[1] << 8 | pixel[2] << 16;
    words.row<std::uint32_t>(y)[x] = colours | 0xff000000;
  }
};

}  // namespace seamline::kernels

// Lays a small picture over a frame, in place: Porter and Duff's "over", on encoded values.
#pragma once

#include "kernels/warp/colour.h"
#include "kernels/warp/destination.h"

namespace seamline::kernels {

struct OverlayJob {
  ConstPlaneView picture;  ///< R'G'B' and alpha in 16 bits, not multiplied. It is inside the frame.
  int left;                ///< Even, as is the next.
  int top;
  Affine from_rgb;
  Destination destination;

  /// Covers the 2x2 block that starts at this pixel of the picture.
  SEAMLINE_HOST_DEVICE void cover_block(int block_x, int block_y) const {
    Float3 chroma{};
    float chroma_alpha = 0;
    for (int i = 0; i < 4; ++i) {
      const int x = block_x + i % 2;
      const int y = block_y + i / 2;
      if (x >= picture.width || y >= picture.height) continue;
      const std::uint16_t* pixel = picture.row<const std::uint16_t>(y) + 4 * x;
      if (pixel[3] == 0) continue;
      constexpr float unit = 1 / 65535.0F;
      const float alpha = pixel[3] * unit;
      const Float3 value = from_rgb({pixel[0] * unit, pixel[1] * unit, pixel[2] * unit}) * alpha;
      destination.cover_pixel(left + x, top + y, value, alpha);
      chroma = chroma + value * 0.25F;
      chroma_alpha += alpha * 0.25F;
    }
    if (chroma_alpha > 0 && !is_rgb(destination.layout))
      destination.cover_chroma((left + block_x) / 2, (top + block_y) / 2, chroma, chroma_alpha);
  }
};

void run(const OverlayJob& job, Cpu target);
void run(const OverlayJob& job, Cuda target);

}  // namespace seamline::kernels

#include "core/image/pixel_format.h"

namespace seamline {

std::array<PlaneShape, 3> plane_shapes(const FrameFormat& format) {
  const int width = format.width;
  const int height = format.height;
  const int half_width = (width + 1) / 2;
  const int half_height = (height + 1) / 2;
  switch (format.pixels) {
    case PixelFormat::nv12: return {{{width, height, 1}, {half_width, half_height, 2}}};
    case PixelFormat::p010: return {{{width, height, 2}, {half_width, half_height, 4}}};
    case PixelFormat::i420:
      return {{{width, height, 1}, {half_width, half_height, 1}, {half_width, half_height, 1}}};
    case PixelFormat::yuy2:
    case PixelFormat::uyvy: return {{{2 * half_width, height, 2}}};
    case PixelFormat::rgba64: return {{{width, height, 8}}};
    default: return {{{width, height, 4}}};
  }
}

bool is_rgb(PixelFormat pixels) {
  return pixels == PixelFormat::rgba || pixels == PixelFormat::bgra ||
         pixels == PixelFormat::rgbx || pixels == PixelFormat::bgrx ||
         pixels == PixelFormat::rgba64;
}

}  // namespace seamline

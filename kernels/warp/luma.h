#pragma once

#include "kernels/seam/interpolate.h"
#include "kernels/warp/source.h"

namespace seamline::kernels {

/// One channel of a camera's picture, in levels from 0 to 255.
struct LumaPlane {
  SampledPlane plane;
  int step;  ///< Bytes from pixel to pixel.
  int high_byte;
  bool has_low_byte;  ///< Just before that.

  [[nodiscard]] SEAMLINE_HOST_DEVICE float at(const Float2& position) const {
    const ConstPlaneView& view = plane.view;
    const Float2 place = plane.placement(position) - Float2{0.5F, 0.5F};
    return bilinear(
        {place.x, clamped(place.y, 0.0F, view.height - 1.0F)}, view.width, [&](int x, int y) {
          const std::uint8_t* byte = view.row(lesser(y, view.height - 1)) + x * step + high_byte;
          return has_low_byte ? byte[0] + byte[-1] * (1.0F / 256) : byte[0];
        });
  }
};

/// Of RGB it is green.
inline LumaPlane luma_of(const WarpSource& source) {
  const PlaneElements elements = elements_of(source.layout);
  const int channel = is_rgb(source.layout) || source.layout == Layout::uyvy ? 1 : 0;
  return {source.planes[0], elements.first_channels * elements.channel_bytes,
          (channel + 1) * elements.channel_bytes - 1, elements.channel_bytes == 2};
}

}  // namespace seamline::kernels

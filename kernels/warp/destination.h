// A frame as the kernels write it.
#pragma once

#include "kernels/warp/source.h"

namespace seamline::kernels {

struct Destination {
  Layout layout;  ///< Not a packed 4:2:2 one. semi_planar16 holds 10 bits, at the top.
  std::array<PlaneView, 3> planes;
  Float2 chroma_site;  ///< From the top left pixel of a 2x2 block: 0 or 0.5.
  Float3 black;

  // For kernels that are not worth tuning. Each stores the components that its plane has.
  SEAMLINE_HOST_DEVICE void store_pixel(int x, int y, const Float3& value, float alpha = 1) const {
    if (!is_rgb(layout)) {
      store(0, x, y, value.x);
      return;
    }
    const std::array channels{value.x, value.y, value.z, alpha};
    for (int c = 0; c < 4; ++c) store(0, 4 * x + c, y, channels[c]);
  }
  SEAMLINE_HOST_DEVICE void store_chroma(int column, int row, const Float3& value) const {
    const bool planar = layout == Layout::planar;
    store(1, planar ? column : 2 * column, row, value.y);
    store(planar ? 2 : 1, planar ? column : 2 * column + 1, row, value.z);
  }

  /// Each mixes `value`, which is multiplied by its alpha, with what is there.
  SEAMLINE_HOST_DEVICE void cover_pixel(int x, int y, const Float3& value, float alpha) const {
    const std::array channels{value.x, value.y, value.z, alpha};
    const int count = is_rgb(layout) ? 4 : 1;
    for (int c = 0; c < count; ++c) cover(0, count * x + c, y, channels[c], alpha);
  }
  SEAMLINE_HOST_DEVICE void cover_chroma(int column, int row, const Float3& value,
                                         float alpha) const {
    const bool planar = layout == Layout::planar;
    cover(1, planar ? column : 2 * column, row, value.y, alpha);
    cover(planar ? 2 : 1, planar ? column : 2 * column + 1, row, value.z, alpha);
  }

 private:
  [[nodiscard]] SEAMLINE_HOST_DEVICE int depth() const {
    return layout == Layout::rgb16 ? 16 : layout == Layout::semi_planar16 ? 10 : 8;
  }

  SEAMLINE_HOST_DEVICE void store(int plane, int x, int y, float value) const {
    const PlaneView& to = planes[plane];
    const int bits = depth();
    const auto code = static_cast<int>(std::rint(saturated(value) * ((1 << bits) - 1)));
    if (bits > 8) {
      to.row(y)[2 * x] = static_cast<std::uint8_t>(code << (16 - bits));
      to.row(y)[2 * x + 1] = static_cast<std::uint8_t>(code >> (bits - 8));
    } else {
      to.row(y)[x] = static_cast<std::uint8_t>(code);
    }
  }

  SEAMLINE_HOST_DEVICE void cover(int plane, int x, int y, float value, float alpha) const {
    const std::uint8_t* row = planes[plane].row(y);
    const int bits = depth();
    const int code = bits > 8 ? (row[2 * x + 1] << 8 | row[2 * x]) >> (16 - bits) : row[x];
    store(plane, x, y, value + (1 - alpha) * code / ((1 << bits) - 1));
  }
};

}  // namespace seamline::kernels

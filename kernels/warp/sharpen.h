// Gives a shrunk picture back the fine detail that its box and the warp's cubic take away.
//
// It adds 7/128 of the fourth difference along each axis. That leaves coarse detail as it is, and
// keeps the three filters together nearly flat up to 0.4 cycles for each pixel.
#pragma once

#include <limits>
#include <span>

#include "kernels/geometry/vector.h"
#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

/// `near` is the sum of the four neighbours, and `far` of the four past those.
template <class Channel>
SEAMLINE_HOST_DEVICE Channel sharpened(int centre, int near, int far) {
  // The narrower type puts twice as many in a CPU's vector.
  using Sum = std::conditional_t<sizeof(Channel) == 1, std::int16_t, int>;
  const auto change = static_cast<Sum>(7 * (12 * centre - 4 * near + far) + 64);
  return static_cast<Channel>(
      clamped<Sum>(centre + (change >> 7), 0, std::numeric_limits<Channel>::max()));
}

/// Two planes of one size, whose rows are aligned to words. The source's edges repeat.
struct Sharpening {
  ConstPlaneView source;
  PlaneView destination;
  int channels;       ///< In an element.
  int channel_bytes;  ///< 1 or 2.

  template <class Channel>
  [[nodiscard]] SEAMLINE_HOST_DEVICE const Channel* row(int y) const {
    return source.row<const Channel>(clamped(y, 0, source.height - 1));
  }

  /// `i` counts channels along the row.
  template <class Channel>
  SEAMLINE_HOST_DEVICE void write(int i, int y) const {
    const int channel = i & (channels - 1);
    const auto around = [&](int away) {
      const Channel* own = row<Channel>(y);
      return own[greater(i - away * channels, channel)] +
             own[lesser(i + away * channels, (source.width - 1) * channels + channel)] +
             row<Channel>(y - away)[i] + row<Channel>(y + away)[i];
    };
    destination.row<Channel>(y)[i] = sharpened<Channel>(row<Channel>(y)[i], around(1), around(2));
  }
};

/// A plane of each of a frame's cameras.
struct SharpenJob {
  std::span<const Sharpening> planes;  ///< In host memory.
};
void run(const SharpenJob& job, Cpu target);
void run(const SharpenJob& job, Cuda target);

}  // namespace seamline::kernels

// What the texture unit does on a GPU: interpolated reads at many positions.
#pragma once

#include <array>

#include "kernels/warp/warp.h"

namespace seamline::kernels {

/// Which channels of a plane's elements to read, and where to put each.
struct Channels {
  int channel_bytes;  ///< 1 or 2.
  int per_element;    ///< An element is at most 8 bytes.
  int count;
  std::array<int, 3> index;
  std::array<float*, 3> values;
};

/// Reads the plane at `count` positions, a multiple of 16, as fractions. The arrays are aligned to
/// 64 bytes.
void sample(const SampledPlane& plane, const Channels& channels, const float* xs, const float* ys,
            int count);

/// The same with the cubic of CubicTaps, for a multiple of 128.
void sample_bicubic(const SampledPlane& plane, const Channels& channels, const float* xs,
                    const float* ys, int count);

}  // namespace seamline::kernels

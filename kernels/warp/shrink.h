#pragma once

#include <span>

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

inline constexpr int largest_shrink = 128;

/// Each element becomes the rounded mean of a box of them. The source's edges repeat.
struct Shrinking {
  ConstPlaneView source;
  PlaneView destination;  ///< Its sides are the source's over the box's, rounded up.
  int box_width;
  int box_height;
  int channels;       ///< In an element.
  int channel_bytes;  ///< 1 or 2.
};

/// All the planes of a frame's cameras at once, as one alone is too little work for a GPU.
struct ShrinkJob {
  std::span<const Shrinking> planes;  ///< In host memory.
};
void run(const ShrinkJob& job, Cpu target);
void run(const ShrinkJob& job, Cuda target);

}  // namespace seamline::kernels

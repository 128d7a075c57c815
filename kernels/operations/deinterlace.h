#pragma once

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

/// One component of three frames in a row, in 16-bit samples. Video is
/// deinterlaced in host memory, so there is no CUDA version.
struct DeinterlaceJob {
  ConstPlaneView previous;
  ConstPlaneView current;
  ConstPlaneView next;
  PlaneView destination;
  bool top_first;
};
void run(const DeinterlaceJob& job, Cpu target);

}  // namespace seamline::kernels

// The fused warp and blend: every camera's frame to the panorama, in one pass.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>

#include "kernels/runtime/plane_view.h"
#include "kernels/warp/blending.h"
#include "kernels/warp/colour.h"
#include "kernels/warp/cubic.h"
#include "kernels/warp/destination.h"
#include "kernels/warp/tiles.h"

namespace seamline::kernels {

/// One coordinate of the move from a block's first pixel by `pixels`, given that coordinate of the
/// first pixel and of its neighbours.
SEAMLINE_HOST_DEVICE float move_in_block(float first, float right, float below,
                                         const Float2& pixels) {
  const float move = pixels.x * (right - first) + pixels.y * (below - first);
  // A block may straddle the wrap of a 360 picture, with its halves at opposite edges.
  return std::abs(move) < 0.125F ? move : 0;
}

struct WarpJob {
  Tiles tiles;
  std::span<const WarpSource> sources;       ///< In host memory. Unused ones have no data.
  const CameraColour* colours;               ///< By camera, in the back end's memory.
  const PhotometricCorrection* corrections;  ///< The same; null leaves the cameras' light as it is.
  /// Every source and the destination are YUV, and each component depends on its own kind alone.
  bool direct;
  bool bicubic;  ///< For luma and RGB. Chroma gains nothing by it.
  Blending blending;
  std::array<Float3, 3> bands_to_output;  ///< From a change in R'G'B'.
  Destination destination;
  /// All the cameras', if their frames have one format.
  std::optional<CameraColour> common_colour;
  /// The nodes of the shifts are four pixels apart or more, so not every pixel need read them.
  bool coarse_shifts = false;
};

/// Runs WarpJobs, one after the other, and keeps what a back end can reuse between them.
class Warper {
 public:
  Warper() = default;
  Warper(const Warper&) = delete;
  Warper& operator=(const Warper&) = delete;
  virtual ~Warper() = default;

  virtual void run(const WarpJob& job, CUstream_st* stream) = 0;
};

std::unique_ptr<Warper> make_warper(Cpu target);
std::unique_ptr<Warper> make_warper(Cuda target);

}  // namespace seamline::kernels

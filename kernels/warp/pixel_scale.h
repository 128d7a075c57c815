// How large a view's pixels are in a camera, and so which of its shrunk pictures a patch reads.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/geometry/projection.h"
#include "kernels/warp/source.h"

namespace seamline::kernels {

/// How many of a camera's pixels a filter may span, where the view's next pixels to the right and
/// below lie `across` and `down` from this one in the camera.
///
/// That is the Jacobian's lesser singular value, so that no direction loses detail.
SEAMLINE_HOST_DEVICE float pixel_scale(const Float2& across, const Float2& down) {
  const auto length_of = [](float x, float y) { return std::sqrt(x * x + y * y); };
  return std::abs(length_of(across.x + down.y, across.y - down.x) -
                  length_of(across.x - down.y, across.y + down.x)) /
         2;
}

/// The rows of an equirectangular picture are stretched by this much. That shows no more detail, so
/// `across` is taken over as many pixels.
template <class Real>
SEAMLINE_HOST_DEVICE Real row_stretch(const BasicPanorama<Real>& panorama, Real y) {
  if (panorama.projection != Projection::equirectangular) return 1;
  return 1 / greater<Real>(std::cos((y - panorama.centre.y) * panorama.step.y), Real(1e-4));
}

/// In 16ths of an octave, from 1 up. Scales below a pixel count too, as frames may be larger than
/// the rig's.
SEAMLINE_HOST_DEVICE std::uint8_t scale_code(float scale) {
  return static_cast<std::uint8_t>(
      clamped(16 * std::log2(greater(scale, 1e-3F)) + 112.5F, 1.0F, 255.0F));
}

/// A warp's first sources are each camera's finest. Each may lead on to a coarser one of that
/// camera.
struct SourceLadder {
  struct Rung {
    std::uint8_t coarser;     ///< 0 for none.
    std::uint8_t from_scale;  ///< The least scale_code() that reads it.

    bool operator==(const Rung&) const = default;
  };
  std::array<Rung, max_sources> rungs{};

  [[nodiscard]] SEAMLINE_HOST_DEVICE int source_for(int camera, int scale) const {
    int source = camera;
    while (rungs[source].coarser != 0 && scale >= rungs[source].from_scale)
      source = rungs[source].coarser;
    return source;
  }

  bool operator==(const SourceLadder&) const = default;
};

}  // namespace seamline::kernels

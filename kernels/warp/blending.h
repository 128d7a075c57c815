// The cameras' weights across a seam.
#pragma once

#include "kernels/warp/source.h"

namespace seamline::kernels {

enum class Mixing {
  feather,  ///< Weights rise from 0 to 1 across the seam.
  cut,      ///< Each pixel is its best camera's alone.
  equal,    ///< All patches weigh the same.
};

struct Blending {
  Mixing mixing;
  float seam_range;  ///< The radians from a seam at which a seam plane's values end.
  float seam_slope;  ///< The ramp's rise for each unit of the seam plane's value.

  /// Past the ramp's foot a weight goes on falling: it halves this often for each unit.
  static constexpr float halvings = 160;

  /// Above 0, so that a pixel that any camera sees is never black, and the nearest camera has it
  /// even where each of three has lost to the next.
  [[nodiscard]] SEAMLINE_HOST_DEVICE float weight_of(float seam) const {
    const float lead = seam - field_zero;
    const float tail = rough_exp2(lesser(lead, 0.0F) * halvings - 14);
    return mixing == Mixing::cut ? seam + 1e-6F : smoothstep(0.5F + lead * seam_slope) + tail;
  }

  /// The factors by which a pixel's sums so far, and a new value, go into its sums.
  struct Step {
    float keep;
    float add;
  };
  /// Also updates `total`, by which the sums are divided in the end.
  SEAMLINE_HOST_DEVICE Step step(float weight, float& total) const {
    const bool cut = mixing == Mixing::cut;
    const bool wins = weight > total;
    const Step step{cut && wins ? 0.0F : 1.0F, cut && !wins ? 0.0F : weight};
    total = total * step.keep + step.add;
    return step;
  }
};

}  // namespace seamline::kernels

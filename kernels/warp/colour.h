// From a camera's samples to the panorama's. Values are fractions of the largest that fits.
#pragma once

#include <array>

#include "kernels/geometry/vector.h"

namespace seamline::kernels {

/// Aligned, as are the others that every thread reads, so that a GPU loads four floats at once.
struct alignas(16) Affine {
  std::array<Float3, 3> rows;
  Float3 offset;

  /// x comes last, so that pixels with the same chroma share the rest of the sum.
  SEAMLINE_HOST_DEVICE Float3 operator()(const Float3& v) const {
    const auto apply = [&](const Float3& row, float start) {
      return start + row.z * v.z + row.y * v.y + row.x * v.x;
    };
    return {apply(rows[0], offset.x), apply(rows[1], offset.y), apply(rows[2], offset.z)};
  }
};

/// Light is scaled through BT.709's curve: 4.5 L up to a knee, and 1.099 L^0.45 - 0.099 above it.
inline constexpr float transfer_exponent = 0.45F;
inline constexpr float transfer_offset = 0.099F;

/// Scales the light of an encoded value by `encoded_gain`^(1 / 0.45), without decoding it.
///
/// Above the knee that is a straight line in the encoded value, and below it another, through 0.
SEAMLINE_HOST_DEVICE float scale_light(float value, float encoded_gain) {
  const float way_to_knee = saturated(
      value * (encoded_gain * (0.22F / transfer_offset * encoded_gain + 1 / transfer_offset)));
  return encoded_gain * value + (encoded_gain * transfer_offset - transfer_offset) * way_to_knee;
}

/// The same, kept under a line that reaches white at the slope `shoulder`. With a slope above 0,
/// nothing is made white that the camera had not clipped.
SEAMLINE_HOST_DEVICE Float3 expose(const Float3& rgb, const Float3& encoded_gains,
                                   float shoulder = 0) {
  const auto channel = [&](float value, float encoded_gain) {
    return lesser(scale_light(value, encoded_gain), value * shoulder + (1 - shoulder));
  };
  return {channel(rgb.x, encoded_gains.x), channel(rgb.y, encoded_gains.y),
          channel(rgb.z, encoded_gains.z)};
}

struct Vignette {
  Float2 centre;  ///< As a position.
  Float2 scale;   ///< From positions to the unit of r.
  std::array<float, 4> terms;

  [[nodiscard]] SEAMLINE_HOST_DEVICE float square_radius_at(const Float2& position) const {
    const float x = (position.x - centre.x) * scale.x;
    const float y = (position.y - centre.y) * scale.y;
    return x * x + y * y;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE float falloff_at(float r2) const {
    return clamped(terms[0] + r2 * (terms[1] + r2 * (terms[2] + r2 * terms[3])), 0.02F, 50.0F);
  }

  /// The gain that undoes it: falloff^-0.45, within 0.2% down to a fifth of the light.
  [[nodiscard]] SEAMLINE_HOST_DEVICE float encoded_gain_at(const Float2& position) const {
    const float falloff = falloff_at(square_radius_at(position));
#ifdef __CUDA_ARCH__
    return __powf(falloff, -transfer_exponent);
#else
    const float root = std::sqrt(falloff);
    return (1.2F * root + 0.8F) / (root * (root + 1));
#endif
  }
};

/// What makes one camera's R'G'B' match the others'.
struct alignas(16) PhotometricCorrection {
  Float3 encoded_gain;
  float shoulder;
  Vignette vignette;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 encoded_gains_at(const Float2& position) const {
    return encoded_gain * vignette.encoded_gain_at(position);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 operator()(const Float3& rgb,
                                                       const Float3& encoded_gains) const {
    return expose(rgb, encoded_gains, shoulder);
  }
};

struct CameraColour {
  Affine
      to_output;  ///< The other two in one, for when no PhotometricCorrection comes between them.
  Affine to_rgb;
  Affine from_rgb;
};

}  // namespace seamline::kernels

// The dark rims of a dual fisheye, whose overlap is too thin to show a whole vignetting curve.
//
// A lens is taken to pass 1 - loss p^n of the light, where p is the radius over that of the seam.
// The overlap gives the slope at the seam, n loss / (1 - loss), whatever the scene is. A wide
// falloff and a narrow dark edge can have the same slope, so n comes from how the light falls along
// the pictures' spokes, where the scene mostly averages out.
#pragma once

#include "kernels/warp/colour.h"
#include "kernels/warp/luma.h"

namespace seamline::kernels {

inline constexpr int rim_spokes = 256;
inline constexpr int rim_steps = 8;
/// Where the spokes start, as p. Further in, the sky's own gradient would count for too much.
inline constexpr float rim_start = 0.8F;

struct RimSample {
  float fall;    ///< Of the light's logarithm, over one step outwards.
  float weight;  ///< 0 where the picture is black or clipped.
};

/// Takes a sample for each step of each spoke, in both cameras.
struct SampleRims {
  struct Lens {
    LumaPlane luma;
    Float2 black_and_white;  ///< Its levels.
    Float2 centre;           ///< As a position.
    Float2 seam;             ///< The seam's radius in x and in y, as a position.
  };
  std::array<Lens, 2> lenses;
  RimSample* samples;  ///< By step, camera and spoke.

  SEAMLINE_HOST_DEVICE void operator()(int spoke, int step, int camera) const {
    const Lens& lens = lenses[camera];
    const float angle = spoke * (2 * pi_v<float> / rim_spokes);
    const Float2 out{lens.seam.x * std::cos(angle), lens.seam.y * std::sin(angle)};
    const auto value_at = [&](int ring) {
      const Float2 at = lens.centre + out * (rim_start + ring * ((1 - rim_start) / rim_steps));
      if (lesser(at.x, at.y) < 0 || greater(at.x, at.y) > 1) return 0.0F;
      const auto [black, white] = lens.black_and_white;
      return (lens.luma.at(at) - black) / (white - black);
    };
    const float inner = value_at(step);
    const float outer = value_at(step + 1);
    const bool counts = lesser(inner, outer) > 0.08F && greater(inner, outer) < 0.96F;
    samples[(step * 2 + camera) * rim_spokes + spoke] =
        counts ? RimSample{std::log((inner + transfer_offset) / (outer + transfer_offset)) /
                               transfer_exponent,
                           1}
               : RimSample{};
  }
};

/// Finds the fall that most spokes have in a step. Those that cross an edge of the scene scatter.
struct ReduceRims {
  const RimSample* samples;
  float* falls;

  struct Shared {};

  template <class Team>
  SEAMLINE_HOST_DEVICE void operator()(Team& team, int step, Shared& /*shared*/) const {
    float fall = 0;
    for (const float spread : {0.3F, 0.1F, 0.05F, 0.03F, 0.03F}) {
      const auto sums = team.template sum<2>(2 * rim_spokes, [&](int i, std::array<float, 2>& sum) {
        const RimSample sample = samples[step * 2 * rim_spokes + i];
        const float away = sample.fall - fall;
        const float weight = weight_near(sample.weight, away * away, spread);
        sum = {sum[0] + weight * sample.fall, sum[1] + weight};
      });
      fall = sums[0] / (sums[1] + 1e-3F);
    }
    team.each(1, [&](int) { falls[step] = fall; });
  }
};

/// From the slope and the falls to a vignette's terms.
struct Rim {
  const float* falls;   ///< Null if no rim is measured.
  float square_radius;  ///< The seam's, in the vignette's unit.

  /// -d ln(light) / d ln(r) at the seam, if the vignette's first term were greater by `change`.
  [[nodiscard]] SEAMLINE_HOST_DEVICE float slope_of(const Vignette& vignette, float change) const {
    const float r2 = square_radius;
    const auto& terms = vignette.terms;
    const float falloff = vignette.falloff_at(r2);
    const float now = -2 * r2 * (terms[1] + r2 * (2 * terms[2] + r2 * 3 * terms[3])) / falloff;
    return greater(now - change * r2 / falloff * (2 + now), 0.0F);
  }

  /// Of r^2, r^4 and r^6.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 terms_for(float slope) const {
    // The sky darkens upwards, so most scenes fall a little by themselves.
    float fall = -0.01F;
    for (int step = 0; step < rim_steps; ++step) fall += falls[step];
    // The higher the power, the less the light falls. Bisection finds the one that fits.
    float low = 2;
    float high = 64;
    for (int round = 0; round < 12; ++round) {
      const float power = std::sqrt(low * high);
      const float its_fall = std::log(1 + slope / power * (1 - std::pow(rim_start, power)));
      (its_fall > fall ? low : high) = power;
    }
    // A slope of 0.4 is 2% of a picture's level over 10 degrees, which shows as no band. A narrow
    // dark edge is left too: the terms could only brighten all that is around it.
    const float loss =
        slope / (low + slope) * smoothstep(slope / 0.4F - 1) * smoothstep((14 - low) / 6);
    // A power between two even ones is a mix of those. One past the last keeps only its loss.
    const auto share = [&](float power) {
      return -loss * saturated(1 - std::abs(lesser(low, 6.0F) - power) / 2);
    };
    const float r2 = square_radius;
    return {share(2) / r2, share(4) / (r2 * r2), share(6) / (r2 * r2 * r2)};
  }
};

}  // namespace seamline::kernels

// Gains and vignetting from the overlaps: one step of Gauss and Newton for each frame.
//
// The unknowns are the logarithms of the cameras' lifts, which makes a difference in linear light a
// constant, and the terms of one vignette that all cameras share.
#pragma once

#include "kernels/seam/rim.h"
#include "kernels/seam/strips.h"
#include "kernels/warp/warp.h"

namespace seamline::kernels {

struct GainSample {
  Float3 mismatch;  ///< How far the first camera's log lifts would have to rise.
  float weight;     ///< 0 where a camera is clipped, black or blind.
  Float3 slopes;    ///< How much each term of the vignette would raise them against the second's.
  float radii;      ///< The first camera's r less the second's.

  /// Has no weight, and tells which camera alone is clipped: 1 for the first, and -1 for the
  /// second.
  static SEAMLINE_HOST_DEVICE GainSample clipped_in(float sign) { return {.radii = sign}; }
};

/// Takes a GainSample from each cell.
struct SampleOverlapGains {
  StripPictures pictures;
  int size;  ///< Of a cell: a multiple of 4.
  PlaneView samples;
  /// Cameras that stand apart see the same thing only on the ground, and surely only on the near
  /// ground.
  bool on_ground_only = false;
  float least_dip = 0;  ///< The sine of that ground's least angle below the horizon.

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    samples.row<GainSample>(row)[column] = sample(column * size, row * size);
  }

 private:
  static SEAMLINE_HOST_DEVICE bool is_clipped(const Float4& pixel) {
    return greater(greater(pixel.x, pixel.y), pixel.z) > 0.965F;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE GainSample clipped(int x, int y) const {
    const auto count = [&](int side) {
      return is_clipped(pictures.pixel(side, x, y)) ? 1.0F : 0.0F;
    };
    return GainSample::clipped_in(count(0) - count(1));
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE GainSample sample(int left, int top) const {
    const Strip& strip = pictures.atlas.strip_at(top);
    const int x = left + size / 2;
    const int y = top + size / 2;
    if (!pictures.both_see(x, y)) return {};
    if (on_ground_only && strip.direction_at({1.0F * x, 1.0F * y}).value_or(Float3{}).y < least_dip)
      return {};
    const Float2 disparity = pictures.disparity_at(strip, x, y);
    std::array<Float3, 2> colours{};
    std::array<Float3, 2> slopes{};
    std::array<float, 2> radii{};
    std::array<float, 2> contrasts{};
    for (int side = 0; side < 2; ++side) {
      Float3 sum{};
      float squares = 0;
      for (int i = 0; i < 16; ++i) {
        const Float4 pixel =
            pictures.pixel(strip, side, left + i % 4 * size / 4, top + i / 4 * size / 4, disparity);
        if (pixel.w < 0.999F) return {};
        if (is_clipped(pixel)) return on_ground_only ? clipped(x, y) : GainSample{};
        sum = sum + pixel.xyz();
        squares += pixel.y * pixel.y;
      }
      const Float3 mean = sum * (1.0F / 16);
      if (mean.x + mean.y + mean.z < 0.15F) return {};
      contrasts[side] = greater(squares / 16 - mean.y * mean.y, 0.0F) / (mean.y * mean.y + 0.01F);

      const PhotometricCorrection& light = pictures.corrections[strip.cameras[side]];
      const Float2 position = pictures.position_at(side, x, y);
      const Float3 encoded_gains = light.encoded_gains_at(position);
      colours[side] = {scale_light(mean.x, encoded_gains.x), scale_light(mean.y, encoded_gains.y),
                       scale_light(mean.z, encoded_gains.z)};
      const float r2 = light.vignette.square_radius_at(position);
      slopes[side] =
          Float3{1, r2, r2 * r2} * (-transfer_exponent * r2 / light.vignette.falloff_at(r2));
      radii[side] = std::sqrt(r2);
    }
    const Float3 level = (colours[0] + colours[1]) * 0.5F +
                         Float3{transfer_offset, transfer_offset, transfer_offset};
    const Float3 step = colours[1] - colours[0];
    // The same thing has the same contrast in any light, even if it is out of line.
    constexpr float noise = 3e-4F;
    const float contrast = contrasts[0] + contrasts[1];
    const float likeness =
        (2 * std::sqrt(contrasts[0] * contrasts[1]) + noise) / (contrast + noise);
    // A step shows more where it is bright, and detail that is out of line looks like one.
    return {{step.x / level.x, step.y / level.y, step.z / level.z},
            level.y * smoothstep(2 * likeness - 1) / (1 + 10 * contrast),
            slopes[0] - slopes[1],
            radii[0] - radii[1]};
  }
};

/// What one strip says, from the samples that agree with each other.
struct OverlapStats {
  float confidence;  ///< From 0 to 1.
  Float3 mismatch;
  Float3 slopes;
  /// The normal equations of the vignette's terms, from how the samples differ within the strip.
  std::array<Float3, 3> normal;
  Float3 pull;
  std::array<float, 2> clipped;  ///< The share of the cells in which each camera alone is.
};

/// Reduces each strip's samples to a verdict.
struct ReduceOverlapGains {
  const Strip* strips;
  ConstPlaneView samples;
  int size;
  bool settling;
  OverlapStats* overlaps;
  bool counts_clipping = false;
  bool measures_rim = false;

  struct Shared {};

  template <class Team>
  SEAMLINE_HOST_DEVICE void operator()(Team& team, int index, Shared& /*shared*/) const {
    const Strip& strip = strips[index];
    const int count = strip.rows / size * samples.width;
    const auto at = [&](int i) {
      return samples.row<const GainSample>(strip.top / size + i / samples.width)[i % samples.width];
    };
    // The weighted mean of the samples near a mismatch, and their weight.
    const auto gather = [&](const Float3& centre, float spread) {
      const auto sums = team.template sum<4>(count, [&](int i, std::array<float, 4>& sum) {
        const GainSample sample = at(i);
        const float w = weight_of(sample, centre, spread);
        sum = {sum[0] + w * sample.mismatch.x, sum[1] + w * sample.mismatch.y,
               sum[2] + w * sample.mismatch.z, sum[3] + w};
      });
      const float scale = 1 / (sums[3] + 1e-12F);
      return Float4{sums[0] * scale, sums[1] * scale, sums[2] * scale, sums[3]};
    };
    // What only one camera sees scatters, and the rest clusters: either about no mismatch, or,
    // when a camera has just changed, where narrowing in from the mean leads.
    const Float4 all = gather({}, 1e3F);
    Float4 moved = all;
    for (const float spread : {0.3F, 0.15F, agreement, agreement})
      moved = gather(moved.xyz(), spread);
    const Float4 stayed = gather(gather({}, agreement).xyz(), agreement);
    // A change of exposure leaves nothing as it was, and someone who steps up to a lens does.
    const Float4 cluster = moved.w > (settling ? 1 : 4) * stayed.w ? moved : stayed;

    const auto sums = team.template sum<18>(count, [&](int i, std::array<float, 18>& sum) {
      const GainSample sample = at(i);
      const float w = weight_of(sample, cluster.xyz(), agreement);
      const Float3 m = sample.mismatch - cluster.xyz();
      const float grey = (m.x + m.y + m.z) / 3;
      const auto [a, b, c] = sample.slopes;
      const std::array<float, 18> terms{1,
                                        m.x,
                                        m.y,
                                        m.z,
                                        a,
                                        b,
                                        c,
                                        a * a,
                                        a * b,
                                        a * c,
                                        b * b,
                                        b * c,
                                        c * c,
                                        a * grey,
                                        b * grey,
                                        c * grey,
                                        sample.radii,
                                        sample.radii * sample.radii};
      for (int k = 0; k < 18; ++k) sum[k] += w * terms[k];
    });
    team.each(1, [&](int) { overlaps[index] = stats_of(sums, cluster.xyz(), all.w); });
    if (!counts_clipping) return;
    const auto cells = team.template sum<4>(count, [&](int i, std::array<float, 4>& sum) {
      const GainSample sample = at(i);
      const float sign = sample.weight > 0 ? 0 : sample.radii;
      sum = {sum[0] + greater(sign, 0.0F), sum[1] + greater(-sign, 0.0F),
             sum[2] + (sample.weight > 0 ? 1.0F : 0.0F), 0};
    });
    team.each(1, [&](int) {
      const float compared = cells[0] + cells[1] + cells[2] + 1;
      overlaps[index].clipped = {cells[0] / compared, cells[1] / compared};
    });
  }

 private:
  static constexpr float agreement = 0.08F;

  static SEAMLINE_HOST_DEVICE float weight_of(const GainSample& sample, const Float3& centre,
                                              float spread) {
    const Float3 away = sample.mismatch - centre;
    return weight_near(sample.weight, dot(away, away), spread);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE OverlapStats stats_of(std::array<float, 18> sums,
                                                           const Float3& centre, float all) const {
    const float weight = sums[0];
    if (!(weight > 1e-3F)) return {};
    for (float& sum : sums) sum /= weight;
    const Float3 rest{sums[1], sums[2], sums[3]};
    const Float3 f{sums[4], sums[5], sums[6]};
    const float confidence = weight / (weight + 20) * smoothstep((weight / all - 0.06F) / 0.14F);
    // A thin overlap shows the rim's falloff alone, which says nothing about the rest of the lens
    // unless rim.h measures that.
    const float breadth = std::sqrt(greater(sums[17] - sums[16] * sums[16], 0.0F));
    const float say = confidence * (measures_rim ? 1 : smoothstep((breadth - 0.07F) / 0.05F));
    return {confidence,
            centre + rest,
            f,
            {(Float3{sums[7], sums[8], sums[9]} - f * f.x) * say,
             (Float3{sums[8], sums[10], sums[11]} - f * f.y) * say,
             (Float3{sums[9], sums[11], sums[12]} - f * f.z) * say},
            (Float3{sums[13], sums[14], sums[15]} - f * ((rest.x + rest.y + rest.z) / 3)) * say};
  }
};

/// The shares of a step that are taken. All are 1 while the gains converge.
struct GainRates {
  float small_step = 1;  ///< Mostly noise.
  float large_step = 1;  ///< A camera's own auto-exposure.
  float vignette = 1;
  float lift = 1;  ///< Of all cameras together, for one that is clipped.
};

/// Finds the lights that best meet all verdicts. It is one team's work.
struct SolveGains {
  const Strip* strips;
  const OverlapStats* overlaps;
  int strip_count;
  int cameras;
  int reference;  ///< The camera that keeps its given gain; negative for their mean.
  bool vignetting;
  GainRates rates;
  const PhotometricCorrection* given;
  const PhotometricCorrection* before;
  PhotometricCorrection* after;
  PhotometricCorrection* report;  ///< A copy for the host.
  bool spares_clipped = false;
  Rim rim{};  ///< Of a dual fisheye.

  struct Shared {
    std::array<std::array<float, max_sources>, max_sources> matrix;
    std::array<Float3, max_sources> steps;
    std::array<Float3, max_sources> levels;  ///< Log lifts, counted from the given ones.
    Float3 terms;
  };

  template <class Team>
  SEAMLINE_HOST_DEVICE void operator()(Team& team, int /*index*/, Shared& shared) const {
    team.each(1, [&](int) {
      shared.terms = !vignetting ? Float3{} : rim.falls != nullptr ? rim_step() : vignette_step();
    });
    team.each(cameras, [&](int i) { set_up(i, shared); });
    for (int pivot = 0; pivot < cameras; ++pivot) {
      team.each(cameras, [&](int i) {
        if (i == pivot) return;
        const float factor = shared.matrix[i][pivot] / shared.matrix[pivot][pivot];
        for (int j = pivot; j < cameras; ++j)
          shared.matrix[i][j] -= factor * shared.matrix[pivot][j];
        shared.steps[i] = shared.steps[i] - shared.steps[pivot] * factor;
      });
    }
    team.each(cameras, [&](int i) {
      float largest = 0;
      for (int j = 0; j < cameras; ++j) {
        largest = greater(largest, std::abs(shared.steps[j].y / shared.matrix[j][j]));
      }
      constexpr float large = 0.05F;
      const float rate =
          rates.small_step + (rates.large_step - rates.small_step) * saturated(largest / large);
      shared.levels[i] = level_of(i) + shared.steps[i] * (rate / shared.matrix[i][i]);
    });
    team.each(cameras, [&](int i) { report[i] = after[i] = correction_of(i, shared); });
  }

 private:
  static constexpr float stop = transfer_exponent * 0.693F;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 level_of(int camera) const {
    const Float3 &now = before[camera].encoded_gain, &base = given[camera].encoded_gain;
    return {std::log(now.x / base.x), std::log(now.y / base.y), std::log(now.z / base.z)};
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 vignette_step() const {
    const auto& terms = before[0].vignette.terms;
    const Float3 now{terms[1], terms[2], terms[3]};
    // With no evidence the curve stays; with some, it is the flattest that fits.
    constexpr float inertia = 2e-6F;
    constexpr float flatness = 3e-6F;
    std::array<Float3, 3> m{{{inertia, 0, 0}, {0, inertia, 0}, {0, 0, inertia}}};
    Float3 pull{};
    for (int s = 0; s < strip_count; ++s) {
      const float prior = flatness * overlaps[s].confidence;
      m = {m[0] + overlaps[s].normal[0] + Float3{prior, 0, 0},
           m[1] + overlaps[s].normal[1] + Float3{0, prior, 0},
           m[2] + overlaps[s].normal[2] + Float3{0, 0, prior}};
      pull = pull + overlaps[s].pull - now * prior;
    }
    std::array<float, 3> b{pull.x, pull.y, pull.z};
    const auto eliminate = [&](int row, int by, float factor) {
      m[row] = m[row] - m[by] * factor;
      b[row] -= b[by] * factor;
    };
    eliminate(1, 0, m[1].x / m[0].x);
    eliminate(2, 0, m[2].x / m[0].x);
    eliminate(2, 1, m[2].y / m[1].y);
    const float z = b[2] / m[2].z;
    const float y = (b[1] - m[1].z * z) / m[1].y;
    return plausible_part(now, Float3{(b[0] - m[0].y * y - m[0].z * z) / m[0].x, y, z});
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 rim_step() const {
    const Vignette& vignette = before[0].vignette;
    float normal = 0;
    float pull = 0;
    float confidence = 0;
    for (int s = 0; s < strip_count; ++s) {
      normal += overlaps[s].normal[0].x;
      pull += overlaps[s].pull.x;
      confidence = greater(confidence, overlaps[s].confidence);
    }
    constexpr float least_evidence = 1e-5F;
    if (!(normal > least_evidence)) return {};
    const Float3 now{vignette.terms[1], vignette.terms[2], vignette.terms[3]};
    const Float3 wanted = rim.terms_for(rim.slope_of(vignette, pull / normal));
    return plausible_part(now, (wanted - now) * confidence);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 plausible_part(const Float3& now, Float3 step) const {
    step = step * rates.vignette;
    for (int tries = 0; tries < 6; ++tries, step = step * 0.5F) {
      if (is_like_a_lens(now + step)) return step;
    }
    return {};
  }

  static SEAMLINE_HOST_DEVICE bool is_like_a_lens(const Float3& terms) {
    bool plausible = true;
    for (const float r2 : {0.25F, 0.5F, 0.75F, 1.0F}) {
      const float falloff = 1 + dot(terms, {r2, r2 * r2, r2 * r2 * r2});
      plausible = plausible && falloff > 0.2F && falloff < 1.1F;
    }
    return plausible;
  }

  SEAMLINE_HOST_DEVICE void set_up(int camera, Shared& shared) const {
    auto& row = shared.matrix[camera];
    for (int j = 0; j < cameras; ++j) row[j] = 0;
    // A camera that no strip speaks for keeps its gain.
    row[camera] = 2e-3F;
    Float3 pull{};
    for (int s = 0; s < strip_count; ++s) {
      const auto [first, second] = strips[s].cameras;
      if (first != camera && second != camera) continue;
      const OverlapStats& overlap = overlaps[s];
      const float done = dot(overlap.slopes, shared.terms);
      pull = pull + (overlap.mismatch - Float3{done, done, done}) *
                        (first == camera ? overlap.confidence : -overlap.confidence);
      row[camera] += overlap.confidence;
      row[first + second - camera] -= overlap.confidence;
    }
    shared.steps[camera] = pull;
  }

  /// What a camera has clipped cannot be darkened: its white would be grey beside its neighbour's.
  /// So all are lifted from their `mean` level, slowly and within a limit, until it need not be.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 lift_from(const Float3& mean,
                                                      const Shared& shared) const {
    constexpr float most = 0.75F * stop;
    Float3 wanted{};
    for (int i = 0; i < 2 * strip_count; ++i) {
      const float urge = smoothstep((overlaps[i / 2].clipped[i % 2] - 0.1F) / 0.15F);
      const Float3 own = (mean - shared.levels[strips[i / 2].cameras[i % 2]]) * urge;
      wanted = {clamped(own.x, wanted.x, most), clamped(own.y, wanted.y, most),
                clamped(own.z, wanted.z, most)};
    }
    Float3 now{};
    for (int i = 0; i < cameras; ++i) now = now + level_of(i) * (1.0F / cameras);
    return now + (wanted - now) * rates.lift;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE PhotometricCorrection
  correction_of(int camera, const Shared& shared) const {
    Float3 anchor{};
    for (int j = 0; j < cameras; ++j) {
      anchor = anchor + shared.levels[j] * (reference < 0    ? 1.0F / cameras
                                            : j == reference ? 1
                                                             : 0);
    }
    if (spares_clipped && reference < 0) anchor = anchor - lift_from(anchor, shared);
    const Float3 level = shared.levels[camera] - anchor;
    const float green = clamped(level.y, -4 * stop, 4 * stop);
    const auto encoded_gain = [&](float base, float own) {
      return base * std::exp(green + clamped(own - level.y, -1.5F * stop, 1.5F * stop));
    };
    PhotometricCorrection light = before[camera];
    const Float3& base = given[camera].encoded_gain;
    light.encoded_gain = {encoded_gain(base.x, level.x), encoded_gain(base.y, level.y),
                          encoded_gain(base.z, level.z)};
    light.vignette.terms[1] += shared.terms.x;
    light.vignette.terms[2] += shared.terms.y;
    light.vignette.terms[3] += shared.terms.z;
    return light;
  }
};

}  // namespace seamline::kernels

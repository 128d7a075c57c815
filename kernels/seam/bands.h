// Burt and Adelson's Laplacian blending, as a correction to each camera.
//
// The blend of one band is a camera's own band plus its neighbours' weighted differences from it.
// So the pyramid is built of differences, in the strips alone, and is 0 wherever the cameras agree.
// It is weighted by coverage, so nothing dark seeps in where that ends. The finest bands are left
// to the warp, which feathers them over a few pixels.
#pragma once

#include "kernels/seam/seam_map.h"

namespace seamline::kernels {

/// Writes the pyramid's first plane: the second camera less the first, times a weight, and that.
struct DifferenceStep {
  /// The pixels along a side of what StripPictures::difference() compares.
  static constexpr int cell = 2;

  StripPictures pictures;
  bool absolute;
  PlaneView differences;

  SEAMLINE_HOST_DEVICE void operator()(int column, int row, int /*layer*/) const {
    const Float4 d =
        pictures.difference(pictures.atlas.strip_at(cell * row), cell * column, cell * row);
    // What only one camera sees counts for little against what is around it, and leaves no glow.
    differences.row<Float4>(row)[column] =
        absolute ? Float4{std::abs(d.x), std::abs(d.y), std::abs(d.z), d.w}
                 : d * (1 / (1 + 40 * dot(d.xyz(), d.xyz())));
  }
};

/// Where one camera's band map is. Its nodes subdivide the camera's coarse ones.
struct BandNodes {
  PlaneView plane;
  int subdivision;
};

/// The directions that some views show, as a cone about each, cut off above and below.
struct ShownDirections {
  static constexpr int most_cones = 8;

  struct Cone {
    Float3 axis;
    float cosine;
    Float3 down;
    float sine;  ///< Of the angle from the plane across `down`.
  };
  std::array<Cone, most_cones> cones;
  int count;  ///< 0 stands for all directions.

  /// By one of the cones.
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool holds(const Float3& ray) const {
    for (int i = 0; i < count; ++i) {
      const Cone& cone = cones[i];
      if (dot(ray, cone.axis) >= cone.cosine && std::abs(dot(ray, cone.down)) <= cone.sine)
        return true;
    }
    return false;
  }
};

/// Writes the R'G'B' that the warp adds to each camera.
struct BandStep {
  enum class Show { blend, blend_and_seams, difference };

  SeamMap map;
  Pyramid differences;
  float first_width;  ///< Radians that the first plane's band is blended over. Each next has twice.
  Show show;
  ShownDirections shown;
  std::array<BandNodes, max_sources> bands;
  /// Optional: the bands of the last plane of `differences` and of all coarser ones, already summed
  /// on fewer nodes.
  std::array<BandNodes, max_sources> coarse_bands{};

  SEAMLINE_HOST_DEVICE void operator()(int x, int y, int camera) const {
    const auto& [plane, subdivision] = bands[camera];
    if (x >= plane.width || y >= plane.height || (map.live >> camera & 1) == 0) return;
    const Float2 at = Float2{1.0F * x, 1.0F * y} * (1.0F / subdivision);
    const Float3 change = show == Show::difference ? disagreement(camera, at) : blend(camera, at);
    const auto code = [](float value) -> std::uint64_t { return field_code(value / band_span); };
    plane.row<std::uint64_t>(y)[x] = code(change.x) | code(change.y) << 16 | code(change.z) << 32;
  }

 private:
  struct alignas(8) BandCodes {
    std::array<std::uint32_t, 2> words;

    SEAMLINE_HOST_DEVICE Float3 operator*(float k) const {
      return Float3{half_as_float(words[0], 0), half_as_float(words[0], 1),
                    half_as_float(words[1], 0)} *
             k;
    }
  };

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 disagreement(int camera, const Float2& at) const {
    Float3 worst{};
    map.visit_seams(camera, at, map.correction_radius, [&](const SeamMap::SeamSample& sample) {
      if (sample.strip == nullptr || sample.strip->beyond(sample.place) > 0) return;
      const auto sum = differences.read<Float4>(*sample.strip, 0, sample.place);
      const Float3 size = sum.xyz() * 2;
      worst = {greater(worst.x, size.x), greater(worst.y, size.y), greater(worst.z, size.z)};
    });
    return worst;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 blend(int camera, const Float2& at) const {
    const auto& [coarse, subdivision] = coarse_bands[camera];
    const int count = differences.count - (coarse.data != nullptr ? 1 : 0);
    const float widest = first_width * (1 << count) / 2;
    // Most nodes are well inside the camera's own part, or well outside it.
    const CameraNodes& nodes = map.cameras[camera];
    const Float2 node = at * nodes.seam_subdivision;
    const float code = nodes.seam_subdivision == bands[camera].subdivision
                           ? nearest_element<std::uint16_t>(nodes.seam, node)
                           : interpolate<std::uint16_t>(nodes.seam, node);
    const float nearest = (code * (1.0F / 65535) - field_zero) * 2 * map.seam_range;
    if (nearest < -first_width) return {};
    Float3 change{};
    if (coarse.data != nullptr) {
      change = interpolate<BandCodes>(coarse, at * subdivision) * (band_span / 65535) -
               Float3{1, 1, 1} * (field_zero * band_span);
    }
    if (nearest > greater(widest, first_width) / 2 ||
        (shown.count > 0 && !shown.holds(nearest_element<Float4>(nodes.rays, at).xyz())))
      return change;

    // For each band: the neighbours' differences times their odds against this camera, and those
    // odds.
    std::array<Float4, max_levels> sums{};
    map.visit_seams(
        camera, at, widest / 2 + map.path_range, [&](const SeamMap::SeamSample& sample) {
          if (sample.strip == nullptr) return;
          const float widths =
              (sample.margin + sample.strip->beyond(sample.place)) * (1 / first_width);
          Float3 coarser{};
          SEAMLINE_UNROLL
          for (int plane = max_levels - 1; plane >= 0; --plane) {
            if (plane >= differences.count) continue;
            const float share = lesser(smoothstep(0.5F - widths * rough_exp2(-plane)), 0.999F);
            if (share == 0) continue;
            const auto sum = differences.read<Float4>(*sample.strip, plane, sample.place);
            // Where the overlap ends, the coarser plane carries on.
            constexpr float doubt = 1e-3F;
            const Float3 smooth = (sum.xyz() + coarser * doubt) * quotient(1, sum.w + doubt);
            const Float3 band = (smooth - coarser) * sample.sign;
            if (plane < count)
              sums[plane] =
                  sums[plane] + Float4{band.x, band.y, band.z, 1} * quotient(share, 1 - share);
            coarser = smooth;
          }
        });
    SEAMLINE_UNROLL
    for (int plane = 0; plane < max_levels; ++plane) {
      if (plane < count) change = change + sums[plane].xyz() * quotient(1, 1 + sums[plane].w);
    }
    if (show == Show::blend) return change;
    return change + Float3{1, -1, 1} * smoothstep(1.5F - std::abs(nearest) / (first_width / 6));
  }
};

}  // namespace seamline::kernels

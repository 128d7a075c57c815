// A camera's frame and its correction maps, as the warp reads them.
#pragma once

#include <array>

#include "kernels/geometry/vector.h"
#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

inline constexpr int max_sources = 31;

/// Where a frame's components are. The order of red and blue is the colour matrices' business.
enum class Layout {
  planar,         ///< Y, U and V planes of bytes.
  semi_planar,    ///< A Y plane and a UV plane of bytes.
  semi_planar16,  ///< The same in 16-bit words.
  yuy2,           ///< One plane, seen twice: as Y_ pairs, and as _U_V words.
  uyvy,           ///< The same as _Y and U_V_.
  rgb,            ///< One plane of four bytes a pixel.
  rgb16,          ///< The same in 16-bit words.
};

constexpr bool is_rgb(Layout layout) { return layout >= Layout::rgb; }

struct PlaneElements {
  int channel_bytes;
  int first_channels;  ///< In each element of the luma or RGB plane.
  int chroma_planes;
  int chroma_channels;
};

constexpr PlaneElements elements_of(Layout layout) {
  switch (layout) {
    case Layout::planar: return {1, 1, 2, 1};
    case Layout::semi_planar: return {1, 1, 1, 2};
    case Layout::semi_planar16: return {2, 1, 1, 2};
    case Layout::rgb: return {1, 4, 0, 0};
    case Layout::rgb16: return {2, 4, 0, 0};
    default: return {1, 2, 1, 4};
  }
}

/// From a position to a plane's own coordinates, in which element i spans i to i + 1.
struct Placement {
  Float2 scale;
  Float2 offset;

  SEAMLINE_HOST_DEVICE Float2 operator()(const Float2& position) const {
    return {position.x * scale.x + offset.x, position.y * scale.y + offset.y};
  }
};

/// Read with bilinear interpolation and clamped edges. At least 2x2, and at most 4 GiB.
struct SampledPlane {
  ConstPlaneView view;
  Placement placement;
};

/// Smooth things about a camera, by the position that a direction would have if it were far away.
/// Their channels are 16-bit, and count from `field_zero`.
struct CorrectionMaps {
  /// Radians from the nearest seam, over 2 x Blending::seam_range: positive where this camera
  /// shows.
  SampledPlane seam;
  /// Optional, and placed as `seam`: x and y to add to the position, over `shift_span`.
  ConstPlaneView shift;
  /// Optional: R'G'B' to add, over `band_span`, and one unused.
  SampledPlane bands;
};

inline constexpr float field_zero = 32768.0F / 65535;
inline constexpr float shift_span = 0.5F;
inline constexpr float band_span = 2;

SEAMLINE_HOST_DEVICE std::uint16_t field_code(float share_of_span) {
  return static_cast<std::uint16_t>(clamped(32768.5F + share_of_span * 65535, 0.0F, 65535.0F));
}

struct WarpSource {
  Layout layout;
  std::array<SampledPlane, 3> planes;
  CorrectionMaps maps;
};

}  // namespace seamline::kernels

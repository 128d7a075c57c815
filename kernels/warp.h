// The fused warp and blend: every camera's frame to the panorama, in one pass.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "kernels/colour.h"
#include "kernels/tiles.h"
#include "kernels/view.h"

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
};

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
  ConstView view;
  Placement placement;
};

/// Smooth things about a camera, by the position that a direction would have if it were far away.
/// Their channels are 16-bit, and count from `field_zero`.
struct Fields {
  /// Radians from the nearest seam, over 2 x Blending::seam_range: positive where this camera
  /// shows.
  SampledPlane seam;
  /// Optional, and placed as `seam`: x and y to add to the position, over `shift_span`.
  ConstView shift;
  /// Optional: three values to add to the output's, over `band_span`, and one unused.
  SampledPlane bands;
};

inline constexpr float field_zero = 32768.0F / 65535;
inline constexpr float shift_span = 0.5F;
inline constexpr float band_span = 2;

SEAMLINE_HOST_DEVICE std::uint16_t field_code(float share_of_span) {
  return static_cast<std::uint16_t>(clamped(32768.5F + share_of_span * 65535, 0.0F, 65535.0F));
}

struct Source {
  Layout layout;
  std::array<SampledPlane, 3> planes;
  Fields fields;
};

/// One axis of Keys' cubic with a = -0.75, as Hugin and OpenCV have it, in three linear reads: the
/// middle two samples weigh the same way, so one read between them does for both.
///
/// In two dimensions the four corners, which weigh at most 1% each, are left out.
struct CubicTaps {
  static constexpr float a = -0.75F;

  float middle;   ///< The coordinate halfway between the middle two samples.
  float past;     ///< How far the point is past that: from -0.5 to 0.5.
  float outer;    ///< What the first and the last sample weigh together.
  float between;  ///< The coordinate of the middle read, to a thousandth of a sample.

  SEAMLINE_HOST_DEVICE explicit CubicTaps(float coordinate)
      : middle(std::rint(coordinate)),
        past(coordinate - middle),
        outer(a / 4 - a * (past * past)),
        between(coordinate + past * outer * (0.446F / a)) {}
};

/// Calls add(coordinates, weight) for the five bilinear reads that make a bicubic one.
template <class Add>
SEAMLINE_HOST_DEVICE void for_each_cubic_tap(const Float2& at, Add add) {
  const CubicTaps x(at.x);
  const CubicTaps y(at.y);
  // The others make up for the corners.
  const float corners = x.outer * y.outer;
  const float beside = (x.outer - corners) + (x.outer - corners) * corners;
  const float upright = (y.outer - corners) + (y.outer - corners) * corners;
  add(Float2{x.between, y.between}, 1 - beside - upright);
  add(Float2{x.middle - 1.5F, y.between}, beside * (0.5F - x.past));
  add(Float2{x.middle + 1.5F, y.between}, beside * (0.5F + x.past));
  add(Float2{x.between, y.middle - 1.5F}, upright * (0.5F - y.past));
  add(Float2{x.between, y.middle + 1.5F}, upright * (0.5F + y.past));
}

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
    return mixing == Mixing::cut ? seam + 1e-6F : eased(0.5F + lead * seam_slope) + tail;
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

struct Destination {
  Layout layout;  ///< Not a packed 4:2:2 one. semi_planar16 holds 10 bits, at the top.
  std::array<View, 3> planes;
  Float2 chroma_site;  ///< From the top left pixel of a 2x2 block: 0 or 0.5.
  Float3 black;

  // For kernels that are not worth tuning. Each stores the components that its plane has.
  SEAMLINE_HOST_DEVICE void store_pixel(int x, int y, const Float3& value, float alpha = 1) const {
    if (layout != Layout::rgb) {
      store(0, x, y, value.x);
      return;
    }
    const std::array channels{value.x, value.y, value.z, alpha};
    for (int c = 0; c < 4; ++c) store(0, 4 * x + c, y, channels[c]);
  }
  SEAMLINE_HOST_DEVICE void store_chroma(int column, int row, const Float3& value) const {
    const bool planar = layout == Layout::planar;
    store(1, planar ? column : 2 * column, row, value.y);
    store(planar ? 2 : 1, planar ? column : 2 * column + 1, row, value.z);
  }

 private:
  SEAMLINE_HOST_DEVICE void store(int plane, int x, int y, float value) const {
    const View& to = planes[plane];
    const bool deep = layout == Layout::semi_planar16;
    const auto code = static_cast<int>(std::rint(saturated(value) * (deep ? 1023 : 255)));
    if (deep) {
      to.row(y)[2 * x] = static_cast<std::uint8_t>(code << 6);
      to.row(y)[2 * x + 1] = static_cast<std::uint8_t>(code >> 2);
    } else {
      to.row(y)[x] = static_cast<std::uint8_t>(code);
    }
  }
};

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
  std::span<const Source> sources;  ///< By camera, in host memory. Unused ones have no data.
  const CameraColour* colours;      ///< By camera, in the back end's memory.
  const Light* lights;              ///< The same; null leaves the cameras' light as it is.
  /// Every source and the destination are YUV, and each component depends on its own kind alone.
  bool direct;
  bool bicubic;  ///< For luma and RGB. Chroma gains nothing by it.
  Blending blending;
  Destination destination;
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

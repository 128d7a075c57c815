// The steps before and after a disparity search. Each is a function of one pixel's position, and
// both back ends run the same code.
#pragma once

#include <array>
#include <variant>

#include "kernels/stereo/speckles.h"
#include "kernels/stereo/stereo.h"

namespace seamline::kernels {

/// Luma from packed pixels: a weighted sum of each element's bytes.
struct LumaStep {
  ConstPlaneView source;
  int element_size;            ///< Up to 4.
  std::array<int, 4> weights;  ///< In 256ths.
  int black;                   ///< Added to the sum.
  PlaneView luma;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const std::uint8_t* element = source.row(y) + x * element_size;
    int sum = 128;
    for (int i = 0; i < 4; ++i) {
      if (i < element_size) sum += weights[i] * element[i];
    }
    luma.row(y)[x] = static_cast<std::uint8_t>(black + (sum >> 8));
  }
};

struct PrefilterStep {
  ConstPlaneView source;
  int cap;
  PlaneView filtered;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const int sobel =
        slope_x(source, x, y - 1) + 2 * slope_x(source, x, y) + slope_x(source, x, y + 1);
    filtered.row(y)[x] = static_cast<std::uint8_t>(clamp_index(sobel + cap, 2 * cap + 1));
  }
};

/// The median of 3x3 disparities. A neighbour without one counts as the centre.
struct MedianStep {
  PlaneView source;
  PlaneView smoothed;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const int centre = source.row<std::int16_t>(y)[x];
    // Of three sorted rows, the median is the middle of the greatest low, the middle middle and
    // the least high.
    int low = INT16_MIN;
    int high = INT16_MAX;
    std::array<int, 3> middles{};
    for (int j = 0; j < 3; ++j) {
      const auto* row = source.row<std::int16_t>(clamp_index(y + j - 1, source.height));
      std::array<int, 3> three{};
      for (int i = 0; i < 3; ++i) {
        const int value = row[clamp_index(x + i - 1, source.width)];
        three[i] = value == no_match ? centre : value;
      }
      low = greater(low, lesser(three[0], lesser(three[1], three[2])));
      high = lesser(high, greater(three[0], greater(three[1], three[2])));
      middles[j] = middle(three);
    }
    smoothed.row<std::int16_t>(y)[x] = static_cast<std::int16_t>(
        centre == no_match ? centre : middle({low, middle(middles), high}));
  }

 private:
  static SEAMLINE_HOST_DEVICE int middle(const std::array<int, 3>& three) {
    return greater(lesser(three[0], three[1]), lesser(greater(three[0], three[1]), three[2]));
  }
};

/// Clears the pixels outside the region, and those that fail a test. A test whose view has no data
/// is left out.
struct ScreenStep {
  PlaneView disparity;
  PlaneView confidence;
  Region region;
  PlaneView textured;  ///< These three are results of BlockTestJob.
  PlaneView left_covered;
  PlaneView right_covered;
  PlaneView reverse;  ///< The right picture's disparities, which have the opposite sign.

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    std::int16_t& value = disparity.row<std::int16_t>(y)[x];
    const bool tested = passed(textured, x, y) && passed(left_covered, x, y);
    if (value != no_match && tested && region.holds(x, y) &&
        is_confirmed(x, y, whole_pixels(value)))
      return;
    value = no_match;
    if (confidence.data != nullptr) confidence.row(y)[x] = 0;
  }

 private:
  static SEAMLINE_HOST_DEVICE bool passed(const PlaneView& test, int x, int y) {
    return test.data == nullptr || test.row(y)[x] != 0;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool is_confirmed(int x, int y, int shift) const {
    const int match = x - shift;
    if (match < 0 || match >= disparity.width || !passed(right_covered, match, y)) return false;
    if (reverse.data == nullptr) return true;
    const int round_trip = shift + whole_pixels(reverse.row<std::int16_t>(y)[match]);
    return round_trip >= -1 && round_trip <= 1;
  }
};

/// Turns disparities into the samples of a video frame.
struct PresentStep {
  enum class Samples {
    pixels,       ///< 8 bits, from `least`; 0 for none.
    sixteenths,   ///< 16 bits, from `least`; 65535 for none.
    millimetres,  ///< 16 bits; 0 for none, or too far.
    rgba,
    bgra,
  };

  PlaneView disparity;
  int least;
  int count;
  float depth_scale;  ///< Millimetres times sixteenths of a pixel.
  Samples samples;
  PlaneView picture;
  PlaneView chroma;  ///< Pairs of half the size, to be made neutral; may have no data.

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const int value = disparity.row<std::int16_t>(y)[x];
    const bool matched = value != no_match;
    const int counted = value - least * subpixel_steps;
    std::uint8_t* row = picture.row(y);
    switch (samples) {
      case Samples::pixels: store<1>(row, x, matched ? whole_pixels(counted) : 0); break;
      case Samples::sixteenths: store<2>(row, x, matched ? counted : UINT16_MAX); break;
      case Samples::millimetres: store<2>(row, x, depth(value)); break;
      default: store<4>(row, x, 0xff000000 | (matched ? colour(counted) : 0)); break;
    }
    if (chroma.data == nullptr || x % 2 != 0 || y % 2 != 0) return;
    if (samples == Samples::pixels) {
      store<2>(chroma.row(y / 2), x / 2, 0x8080);
    } else {
      store<4>(chroma.row(y / 2), x / 2, 0x80008000);
    }
  }

 private:
  /// Little-endian, at any alignment.
  template <int size>
  static SEAMLINE_HOST_DEVICE void store(std::uint8_t* row, int x, std::uint32_t value) {
    for (int i = 0; i < size; ++i) row[x * size + i] = static_cast<std::uint8_t>(value >> (8 * i));
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::uint32_t depth(int value) const {
    const float rounded = value > 0 ? depth_scale / static_cast<float>(value) + 0.5F : 0;
    return rounded < 65536.F ? static_cast<std::uint32_t>(rounded) : 0;
  }

  /// Blue for the farthest, through cyan, green and yellow, to red for the nearest.
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::uint32_t colour(int counted) const {
    const int position = counted * (4 * 255) / ((count - 1) * subpixel_steps);
    const int red = clamp_index(position - 2 * 255, 256);
    const int green = clamp_index(position < 2 * 255 ? position : 4 * 255 - position, 256);
    const int blue = clamp_index(2 * 255 - position, 256);
    return samples == Samples::rgba ? red | green << 8 | blue << 16 : blue | green << 8 | red << 16;
  }
};

/// Runs a step for every pixel, in any order.
struct StereoStepJob {
  int width;
  int height;
  std::variant<LumaStep, PrefilterStep, MedianStep, ScreenStep, PresentStep, Speckles::Seed,
               Speckles::Join, Speckles::Count, Speckles::Clear>
      step;
};
void run(const StereoStepJob& job, Cpu target);
void run(const StereoStepJob& job, Cuda target);

}  // namespace seamline::kernels

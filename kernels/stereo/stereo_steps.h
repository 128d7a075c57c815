// The steps before and after a disparity search. Each is a function of one pixel's position, and
// both back ends run the same code.
#pragma once

#include <array>
#include <variant>

#include "kernels/operations/widen.h"
#include "kernels/stereo/resampling.h"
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

/// The mean of 3x3 disparities, of those within half a pixel of the centre's, which keeps its whole
/// pixel. They lie far enough apart for their census windows to have noise of their own.
struct AverageStep {
  PlaneView source;
  PlaneView averaged;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    constexpr int apart = 3;
    constexpr int half = subpixel_steps / 2;
    const int centre = source.row<std::int16_t>(y)[x];
    int sum = 0;  // Of each value less the least that counts.
    int count = 0;
    for (int j = -apart; j <= apart; j += apart) {
      const auto* row = source.row<std::int16_t>(clamp_index(y + j, source.height));
      for (int i = -apart; i <= apart; i += apart) {
        const int above = row[clamp_index(x + i, source.width)] - centre + half;
        const int counts = static_cast<unsigned>(above) <= 2 * half ? 1 : 0;
        sum += counts * above;
        count += counts;
      }
    }
    const int whole = whole_pixels(centre) * subpixel_steps;
    const int mean = centre - half + (2 * sum + count) / (2 * count);
    averaged.row<std::int16_t>(y)[x] = static_cast<std::int16_t>(
        centre == no_match ? centre : clamped(mean, whole - half + 1, whole + half - 1));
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
    put(x, y, value, [&] { return value > 0 ? depth_scale / static_cast<float>(value) : 0; });
  }

  /// millimetres() is called only for that kind of samples.
  template <class Depth>
  SEAMLINE_HOST_DEVICE void put(int x, int y, int value, Depth millimetres) const {
    const bool matched = value != no_match;
    const int counted = value - least * subpixel_steps;
    std::uint8_t* row = picture.row(y);
    switch (samples) {
      case Samples::pixels: store<1>(row, x, matched ? whole_pixels(counted) : 0); break;
      case Samples::sixteenths: store<2>(row, x, matched ? counted : UINT16_MAX); break;
      case Samples::millimetres: store<2>(row, x, rounded_depth(millimetres())); break;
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

  static SEAMLINE_HOST_DEVICE std::uint32_t rounded_depth(float millimetres) {
    const float rounded = millimetres + 0.5F;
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

/// PresentStep for the left camera's own pixels, from the disparities of a larger rectified pair.
///
/// A pixel's depth along the left camera's axis is f B (p a cot a + q a) / d, for the disparity d
/// of the nearest rectified pixel. In a pinhole's picture a is 0, and p is the depth over the
/// rectified one. With equal angles a is d / f, and the rest is the law of sines. The disparity
/// that it presents is the one that gives this depth with the left camera's focal length.
struct AlignStep {
  static constexpr int unit = 1 << 20;

  PresentStep present;
  CellGrid<4> rays;  ///< The position in the rectified picture, and p and q in `unit`s.
  ConstPlaneView has_ray;
  ConstPlaneView right_seen;  ///< Of the rectified picture.
  float radians_per_step;     ///< Of disparity; 0 for a pinhole.
  float focal_ratio;          ///< The left camera's over the rectified pair's.

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const auto ray = rays.at(x, y);
    const int value =
        has_ray.row(y)[x] != 0 ? found_at(nearest_pixel(ray[0]), nearest_pixel(ray[1])) : no_match;
    const auto steps = static_cast<float>(value);
    const float a = steps * radians_per_step;
    const float a_cot_a = 1 - a * a * (1.0F / 3 + a * a * (1.0F / 45));
    const float ratio =
        (static_cast<float>(ray[2]) * a_cot_a + static_cast<float>(ray[3]) * a) * (1.0F / unit);
    const bool is_ahead = value != no_match && ratio > 0;
    const bool is_depth = present.samples == PresentStep::Samples::millimetres;
    present.put(x, y, is_ahead && !is_depth ? presented(steps * focal_ratio / ratio) : no_match,
                [&] { return is_ahead && value > 0 ? present.depth_scale * ratio / steps : 0; });
  }

 private:
  [[nodiscard]] SEAMLINE_HOST_DEVICE int found_at(int x, int y) const {
    const int value = present.disparity.row<std::int16_t>(y)[x];
    // The matcher has cleared those whose match lies outside.
    return value != no_match && right_seen.row(y)[x - whole_pixels(value)] != 0 ? value : no_match;
  }

  /// None if the samples cannot hold it.
  [[nodiscard]] SEAMLINE_HOST_DEVICE int presented(float steps) const {
    using Samples = PresentStep::Samples;
    const int first = present.least * subpixel_steps;
    const int counted = static_cast<int>(std::floor(clamped(steps, -1e5F, 1e5F) + 0.5F)) - first;
    if (present.samples == Samples::rgba || present.samples == Samples::bgra) {
      return first + clamped(counted, 0, (present.count - 1) * subpixel_steps);
    }
    const int most = present.samples == Samples::pixels ? 255 * subpixel_steps : INT16_MAX;
    return counted >= 0 && counted <= most ? first + counted : no_match;
  }
};

/// Runs a step for every pixel, in any order.
struct StereoStepJob {
  int width;
  int height;
  std::variant<LumaStep, PrefilterStep, MedianStep, AverageStep, ScreenStep, PresentStep, AlignStep,
               RemapStep, PictureStep, WidenStep, Speckles::Seed, Speckles::Join, Speckles::Count,
               Speckles::Clear>
      step;
};
void run(const StereoStepJob& job, Cpu target);
void run(const StereoStepJob& job, Cuda target);

}  // namespace seamline::kernels

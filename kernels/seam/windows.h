// Comparing small windows of the two cameras' luma, at any fraction of a pixel.
#pragma once

#include "kernels/seam/seven_bytes.h"
#include "kernels/seam/strips.h"

namespace seamline::kernels {

/// The windows about a pixel of the strips, which a disparity moves apart along their rows.
class Windows {
 public:
  static constexpr float unseen = 1e9F;
  /// A cost, in squared levels, that is only rounding and noise.
  static constexpr float grain = 2;

  /// `luma` is 0 where a camera sees nothing.
  SEAMLINE_HOST_DEVICE Windows(const std::array<ConstPlaneView, 2>& luma, const Strip& strip, int x,
                               int y)
      : luma_(luma), left_(x - 2) {
    for (int j = 0; j < side; ++j) rows_[j] = strip.own_row(y - 2 + j);
  }

  /// `unseen` if a camera does not see all of its window.
  [[nodiscard]] SEAMLINE_HOST_DEVICE float cost_at(float disparity) const {
    if (left_ < std::abs(disparity) / 2 ||
        left_ + std::abs(disparity) / 2 + side + 1 > luma_[0].width) {
      return unseen;
    }
    const Places places = places_at(disparity);
    float sum = 0;
    float squares = 0;
    bool dark = false;
    SEAMLINE_UNROLL
    for (const int y : rows_) {
      const SevenBytes a(luma_[0].row(y), places.first[0]);
      const SevenBytes b(luma_[1].row(y), places.first[1]);
      dark = dark | a.ends_in_zero() | b.ends_in_zero();
      const auto differences = weighted_sums(a, b, places.to_difference);
      for (int i = 0; i < side; ++i) {
        const float difference = differences[i];
        sum += difference;
        squares += difference * difference;
      }
    }
    // A difference in brightness is more often the cameras' than the scene's.
    constexpr float count = side * side;
    return dark ? unseen : (squares - 0.8F / count * sum * sum) * (1 / (count * whole * whole));
  }

  struct Fit {
    Float2 step;  ///< To a better disparity, by Lucas and Kanade.
    float vertical_detail;
  };

  /// For a disparity that has a cost.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Fit fit_at(float disparity) const {
    const Places places = places_at(disparity);
    float sum = 0, xx = 0, xy = 0, yy = 0, xt = 0, yt = 0, gx = 0, gy = 0;
    std::array<Float2, side> above{};  // The pictures' sum, and their difference.
    SEAMLINE_UNROLL
    for (int j = 0; j < side; ++j) {
      const SevenBytes a(luma_[0].row(rows_[j]), places.first[0]);
      const SevenBytes b(luma_[1].row(rows_[j]), places.first[1]);
      std::array<Float2, side> level;
      const auto sums = weighted_sums(a, b, places.to_sum);
      const auto differences = weighted_sums(a, b, places.to_difference);
      for (int i = 0; i < side; ++i) {
        level[i] = {sums[i], differences[i]};
        sum += level[i].y;
        if (i == 0 || j == 0) continue;
        // Each is 4 * whole times the slope, or the mean difference.
        const float falling = level[i].x - above[i - 1].x;
        const float rising = above[i].x - level[i - 1].x;
        const float dx = falling + rising;
        const float dy = falling - rising;
        const float t = level[i].y + above[i].y + (level[i - 1].y + above[i - 1].y);
        xx += dx * dx, xy += dx * dy, yy += dy * dy, xt += dx * t, yt += dy * t, gx += dx, gy += dy;
      }
      above = level;
    }
    constexpr float inner = (side - 1) * (side - 1);
    constexpr float unit = inner * 16 * whole * whole;
    const float mean = sum * (4.0F / (side * side));
    xx += unit * grain - gx * gx / inner, yy += unit * grain - gy * gy / inner;
    xy -= gx * gy / inner, xt -= gx * mean, yt -= gy * mean;
    const float determinant = xx * yy - xy * xy;
    return {Float2{xy * yt - yy * xt, xy * xt - xx * yt} * (1 / determinant),
            determinant / xx / unit - grain};
  }

 private:
  static constexpr int side = 6;
  static constexpr int whole = 126;  ///< A pixel's weight.

  struct Places {
    std::array<unsigned, 2> first;  ///< Each window's first column.
    std::uint32_t to_sum;           ///< These two are weights for weighted_sums().
    std::uint32_t to_difference;
  };

  [[nodiscard]] SEAMLINE_HOST_DEVICE Places places_at(float disparity) const {
    Places places{};
    std::array<std::uint32_t, 2> next{};
    for (int i = 0; i < 2; ++i) {
      const float start = left_ + disparity * (0.5F - i);
      places.first[i] = static_cast<unsigned>(start);
      next[i] = static_cast<std::uint32_t>(std::rint((start - places.first[i]) * whole));
    }
    const auto pair = [](std::uint32_t own, std::uint32_t other) {
      return (own & 255) | (other & 255) << 8;
    };
    places.to_sum = pair(whole - next[0], next[0]) | pair(whole - next[1], next[1]) << 16;
    places.to_difference = pair(whole - next[0], next[0]) | pair(next[1] - whole, -next[1]) << 16;
    return places;
  }

  const std::array<ConstPlaneView, 2>& luma_;
  float left_;
  std::array<int, side> rows_;
};

}  // namespace seamline::kernels

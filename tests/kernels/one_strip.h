// One strip with made-up pictures, and plain arithmetic to judge the steps that read it.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "core/runtime/backend.h"
#include "kernels/seam/steps.h"
#include "tests/core/harness.h"

namespace seamline::test {

using kernels::Float2;
using kernels::Float3;
using kernels::Float4;

/// A plane on the host, and a copy of it in a back end's memory.
template <class Element>
class Cells {
 public:
  using Paint = std::function<Element(int, int)>;

  Cells(
      int width, int height, Stream stream, const Paint& paint = [](int, int) { return Element{}; })
      : width(width),
        height(height),
        stream_(stream),
        plane_(width, height, sizeof(Element), stream.backend()) {
    for (int i = 0; i < width * height; ++i) values_.push_back(paint(i % width, i / width));
    copy(on_host(), plane_.view(), stream);
    stream.wait();
  }

  [[nodiscard]] kernels::PlaneView view() const { return view_of(plane_.view()); }
  /// For a plane of one row.
  [[nodiscard]] Element* data() const { return reinterpret_cast<Element*>(plane_.view().data); }
  [[nodiscard]] const Element& at(int x, int y = 0) const { return values_[y * width + x]; }

  /// Runs a step for each element, and fetches what it wrote.
  template <class Step>
  void fill_by(const Step& step) {
    launch(kernels::SeamStepJob{width, height, 1, step}, stream_);
    fetch();
  }
  void fetch() {
    copy(plane_.view(), on_host(), stream_);
    stream_.wait();
  }
  void for_each(const std::function<void(int, int, const Element&)>& visit) const {
    for (int i = 0; i < width * height && !testing::Test::HasFailure(); ++i)
      visit(i % width, i / width, values_[i]);
  }

  int width;
  int height;

 private:
  Plane on_host() {
    return {reinterpret_cast<std::uint8_t*>(values_.data()),
            static_cast<std::ptrdiff_t>(width * sizeof(Element)), width, height, sizeof(Element)};
  }

  Stream stream_;
  OwnedPlane plane_;
  std::vector<Element> values_;
};

template <class Element>
Cells<Element> row_of(const std::vector<Element>& values, Stream stream) {
  return {static_cast<int>(values.size()), 1, stream, [&](int x, int) { return values[x]; }};
}

inline double plain_smoothstep(double t) {
  t = std::clamp(t, 0.0, 1.0);
  return 3 * t * t - 2 * t * t * t;
}

/// Of value(column, row), whose element i lies at i.
inline double plain_bilinear(const std::function<double(int, int)>& value, double x, double y) {
  double sum = 0;
  for (const double row : {std::floor(y), std::floor(y) + 1}) {
    for (const double column : {std::floor(x), std::floor(x) + 1}) {
      sum += (1 - std::abs(x - column)) * (1 - std::abs(y - row)) *
             value(static_cast<int>(column), static_cast<int>(row));
    }
  }
  return sum;
}

/// BT.709's curve above its knee, with the light multiplied.
inline double plain_gain(double value, double gain) {
  return 1.099 * std::pow(gain * std::pow((value + 0.099) / 1.099, 1 / 0.45), 0.45) - 0.099;
}

inline float noise_between(std::mt19937& random, float least, float most) {
  return std::uniform_real_distribution<float>(least, most)(random);
}

/// Two cameras' pictures of a strip along the meridian, with x to the right.
class OneStrip {
 public:
  static constexpr int width = 96;
  static constexpr int rows = 80;
  static constexpr float step = 0.004F;
  using Rgba = std::array<std::uint8_t, 4>;
  /// Gives a side's level from 0 to 1, which is its green; negative where that camera is blind.
  using Scene = std::function<double(int side, int x, int y)>;

  OneStrip(
      Stream stream, bool closed, const Scene& scene = [](int, int, int) { return 0.5; })
      : strip{.cameras = {0, 1},
              .pole = {1, 0, 0},
              .front = {0, 0, 1},
              .side = {0, 1, 0},
              .step = {step, step},
              .crossing = {1, 0},
              .equator = width / 2.0F,
              .rows = rows,
              .closed = closed,
              .on_seam = true,
              .lines = rows / kernels::path_cell},
        stream_(stream),
        strips_(row_of<kernels::Strip>({strip}, stream)),
        strip_numbers_(rows / kernels::tile_height, 1, stream),
        patches_(2 * width / kernels::tile_width * rows / kernels::tile_height, 1, stream),
        pixels_(2 * width, rows, stream, [&](int x, int y) {
          const double level = scene(x / width, x % width, y);
          const auto code = [&](double tint) {
            return static_cast<std::uint8_t>(std::lround(255 * level * tint));
          };
          return level < 0 ? Rgba{} : Rgba{code(0.9), code(1), code(0.8), 255};
        }) {}

  /// Every pixel lies at the corner of its camera's picture, where there is no vignetting.
  [[nodiscard]] kernels::StripPictures pictures() const {
    return {atlas(),
            pixels_.view(),
            {patches_.data(), nullptr, nullptr, 2 * width / kernels::tile_width,
             rows / kernels::tile_height},
            corrections_ ? corrections_->data() : nullptr,
            disparities_};
  }
  [[nodiscard]] kernels::Atlas atlas() const {
    return {strips_.data(), strip_numbers_.data(), width};
  }

  void set_gains(double first, double second) {
    gains_ = {first, second};
    corrections_.emplace(2, 1, stream_, [&](int side, int) {
      const auto encoded = static_cast<float>(std::pow(gains_[side], 0.45));
      return kernels::PhotometricCorrection{{encoded, encoded, encoded}, 0, {{0, 0}, {1, 1}, {1}}};
    });
  }
  void set_disparity(const Float2& disparity) {
    disparity_ = disparity;
    disparity_plane_.emplace(width / 2, rows / 2, stream_, [&](int, int) { return disparity; });
    disparities_ = {{disparity_plane_->view()}, 1, 1};
  }

  /// The row that stands in for one past either end of `count`.
  [[nodiscard]] int own_row(int row, int count = rows) const {
    return strip.closed ? (row + count) % count : std::clamp(row, 0, count - 1);
  }
  /// A channel of what a side shows at a pixel, moved by half the disparity if `aligned`.
  [[nodiscard]] double shown(int side, int channel, int x, int y, bool aligned) const {
    const double share = !aligned ? 0 : side == 0 ? 0.5 : -0.5;
    const auto value = [&](int column, int row) {
      return pixels_.at(side * width + std::clamp(column, 0, width - 1), own_row(row))[channel] /
             255.0;
    };
    return plain_bilinear(value, x + share * disparity_.x, y + share * disparity_.y);
  }
  [[nodiscard]] double corrected(int side, int channel, int x, int y, bool aligned) const {
    return plain_gain(shown(side, channel, x, y, aligned), gains_[side]);
  }

  struct Difference {
    std::array<double, 3> mean{};
    std::array<double, 3> size{};
    double share = 0;
  };
  /// The second side less the first, over the pixels of a cell that both see.
  [[nodiscard]] Difference difference(int left, int top, int size, bool aligned) const {
    const auto both_see = [&](int x, int y, bool moved) {
      return shown(0, 3, x, y, moved) + shown(1, 3, x, y, moved) > 1.999;
    };
    std::vector<std::array<int, 2>> seen;
    for (int i = 0; i < size * size && both_see(left + size / 2, top + size / 2, false); ++i) {
      if (both_see(left + i % size, top + i / size, aligned))
        seen.push_back({left + i % size, top + i / size});
    }
    Difference found{.share = 1.0 * seen.size() / (size * size)};
    for (const auto& [x, y] : seen) {
      for (int c = 0; c < 3; ++c) {
        const double d =
            (corrected(1, c, x, y, aligned) - corrected(0, c, x, y, aligned)) / seen.size();
        found.mean[c] += d;
        found.size[c] += std::abs(d);
      }
    }
    return found;
  }

  kernels::Strip strip;

 private:
  Stream stream_;
  Cells<kernels::Strip> strips_;
  Cells<std::uint16_t> strip_numbers_;
  Cells<kernels::Patch> patches_;
  Cells<Rgba> pixels_;
  std::array<double, 2> gains_{1, 1};
  std::optional<Cells<kernels::PhotometricCorrection>> corrections_;
  Float2 disparity_{};
  std::optional<Cells<Float2>> disparity_plane_;
  kernels::Pyramid disparities_{};
};

/// Noise, with a corner that the second camera does not see.
inline OneStrip noisy_strip(Stream stream, bool closed) {
  std::mt19937 random(1);
  return {stream, closed, [&](int side, int x, int y) {
            return side == 1 && x + y < 31 ? -1 : noise_between(random, 0.35F, 0.7F);
          }};
}

}  // namespace seamline::test

// Resampling through a lens, for depth in a camera's own pixels and for the picture beside it.
//
// The host follows the lenses once, at every eighth pixel. A frame then only interpolates, in
// integers, so both back ends read the same positions.
#pragma once

#include <array>

#include "kernels/stereo/stereo.h"
#include "kernels/warp/colour.h"
#include "kernels/warp/destination.h"

namespace seamline::kernels {

/// A position counts 256ths of a pixel, from the centre of the first.
inline constexpr int position_bits = 8;
inline constexpr int position_steps = 1 << position_bits;

SEAMLINE_HOST_DEVICE int nearest_pixel(int position) {
  return (position + position_steps / 2) >> position_bits;
}

/// Smooth functions of a pixel, as their values at the corners of cells.
template <int channels>
struct CellGrid {
  static constexpr int cell_bits = 3;
  static constexpr int cell = 1 << cell_bits;
  static constexpr int largest = 1 << 24;  ///< Of any value, so that a weighted sum fits an int.

  struct alignas(sizeof(int) * channels) Node {
    std::array<int, channels> values;
  };

  /// One row of a cell.
  struct Span {
    Node first;
    Node last;

    [[nodiscard]] SEAMLINE_HOST_DEVICE std::array<int, channels> at(int x) const {
      const Node sum = weighted(first, last, x & (cell - 1));
      std::array<int, channels> result{};
      for (int c = 0; c < channels; ++c) {
        result[c] = (sum.values[c] + cell * cell / 2) >> 2 * cell_bits;
      }
      return result;
    }
  };

  static constexpr int nodes_for(int pixels) { return divide_up(pixels, cell) + 1; }

  const Node* nodes = nullptr;
  int columns = 0;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Span span_at(int x, int y) const {
    const Node* above = nodes + ((y >> cell_bits) * columns + (x >> cell_bits));
    const Node* below = above + columns;
    return {weighted(above[0], below[0], y & (cell - 1)),
            weighted(above[1], below[1], y & (cell - 1))};
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::array<int, channels> at(int x, int y) const {
    return span_at(x, y).at(x);
  }

 private:
  static SEAMLINE_HOST_DEVICE Node weighted(const Node from, const Node to, int way) {
    Node sum{};
    for (int c = 0; c < channels; ++c) {
      sum.values[c] = from.values[c] * (cell - way) + to.values[c] * way;
    }
    return sum;
  }
};

/// The position in a camera's picture that each pixel shows.
using PositionGrid = CellGrid<2>;

/// One component of a frame, as bytes.
struct ComponentView {
  ConstPlaneView samples;
  int step = 1;     ///< Bytes from one sample to the next.
  int shift_x = 0;  ///< 1 if it has a sample for every second pixel.
  int shift_y = 0;
  int first_x = 0;  ///< The position of its first sample.
  int first_y = 0;

  /// Bilinear, with edges repeated, times 2^16.
  [[nodiscard]] SEAMLINE_HOST_DEVICE int at(int x, int y) const {
    x = clamped((x - first_x) >> shift_x, 0, (samples.width - 1) * position_steps);
    y = clamped((y - first_y) >> shift_y, 0, (samples.height - 1) * position_steps);
    const int across = x & (position_steps - 1);
    const int down = y & (position_steps - 1);
    const std::uint8_t* upper = samples.row(y >> position_bits) + (x >> position_bits) * step;
    if ((across | down) == 0) return upper[0] << 2 * position_bits;
    const std::uint8_t* lower = upper + (down > 0 ? static_cast<int>(samples.stride) : 0);
    const int next = across > 0 ? step : 0;
    const int top = upper[0] * (position_steps - across) + upper[next] * across;
    const int bottom = lower[0] * (position_steps - across) + lower[next] * across;
    return top * (position_steps - down) + bottom * down;
  }
};

/// Warps luma. Its x counts runs of four pixels, which the result's rows are aligned and padded to.
struct RemapStep {
  static constexpr int run = 4;

  ConstPlaneView source;
  PositionGrid positions;
  PlaneView result;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const PositionGrid::Span span = positions.span_at(x * run, y);
    std::uint32_t word = 0;
    SEAMLINE_UNROLL
    for (int i = 0; i < run; ++i) {
      const auto at = span.at(x * run + i);
      const int value = ComponentView{source}.at(at[0], at[1]);
      word |= static_cast<std::uint32_t>((value + (1 << 15)) >> 16) << 8 * i;
    }
    result.row<std::uint32_t>(y)[x] = word;
  }
};

/// Draws a camera's picture in colour. Its x and y count blocks of 2x2 pixels.
struct PictureStep {
  std::array<ComponentView, 3> components;  ///< The last two have no data in a grey frame.
  int left;                                 ///< Pixels from the frame's corner to the picture's.
  int top;
  PositionGrid positions;  ///< Without nodes, each pixel shows itself.
  ConstPlaneView seen;     ///< Optional: black where it is 0.
  Affine to_output;
  Destination destination;
  bool in_words;  ///< The destination is 8-bit RGB, and aligned.

  SEAMLINE_HOST_DEVICE void operator()(int column, int row) const {
    const PlaneView& first = destination.planes[0];
    const std::array xs{2 * column, lesser(2 * column + 1, first.width - 1)};
    const std::array ys{2 * row, lesser(2 * row + 1, first.height - 1)};
    std::array<Position, 4> at{};
    SEAMLINE_UNROLL
    for (int j = 0; j < 2; ++j) {
      if (positions.nodes == nullptr) {
        for (int i = 0; i < 2; ++i)
          at[2 * j + i] = {xs[i] * position_steps, ys[j] * position_steps};
      } else {
        const PositionGrid::Span span = positions.span_at(xs[0], ys[j]);
        for (int i = 0; i < 2; ++i) at[2 * j + i] = span.at(xs[i]);
      }
    }

    // A block has about one sample of 4:2:0 chroma, so that is read once.
    const bool is_grey = components[1].samples.data == nullptr;
    const bool shares_chroma = is_grey || components[1].shift_y > 0;
    Float2 chroma{128 / 255.0F, 128 / 255.0F};
    if (shares_chroma && !is_grey) {
      const Position middle{(at[0][0] + at[3][0]) / 2, (at[0][1] + at[3][1]) / 2};
      chroma = {read(1, middle), read(2, middle)};
    }
    const Float2& site = destination.chroma_site;
    Float3 at_site{};
    SEAMLINE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int x = xs[i % 2];
      const int y = ys[i / 2];
      if (!shares_chroma) chroma = {read(1, at[i]), read(2, at[i])};
      Float3 value = to_output({read(0, at[i]), chroma.x, chroma.y});
      if (seen.data != nullptr && seen.row(y)[x] == 0) value = destination.black;
      if (in_words) {
        first.row<std::uint32_t>(y)[x] =
            byte_of(value.x) | byte_of(value.y) << 8 | byte_of(value.z) << 16 | 0xff000000;
        continue;
      }
      destination.store_pixel(x, y, value);
      at_site = at_site +
                value * ((i % 2 == 0 ? 1 - site.x : site.x) * (i / 2 == 0 ? 1 - site.y : site.y));
    }
    if (!is_rgb(destination.layout)) destination.store_chroma(column, row, at_site);
  }

 private:
  using Position = std::array<int, 2>;

  static SEAMLINE_HOST_DEVICE std::uint32_t byte_of(float value) {
    return clamped((static_cast<int>(value * 510) + 1) >> 1, 0, 255);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE float read(int component, const Position& at) const {
    const int value =
        components[component].at(at[0] + left * position_steps, at[1] + top * position_steps);
    return static_cast<float>(value) * (1.0F / (255 << 16));
  }
};

}  // namespace seamline::kernels

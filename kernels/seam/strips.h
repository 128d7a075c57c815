// Strips: what two cameras show along their seam, side by side. All that is learnt about a seam is
// learnt there, so none of it depends on the output, and the wrap and the poles are nothing
// special.
//
// A strip is a map of longitude and latitude about the line between its cameras, with latitude as
// x. Near things therefore lie further right in the first camera, and on the same row. All strips
// are stacked in one atlas, whose pixel i spans i to i + 1. A cell is a square of its pixels.
#pragma once

#include <array>
#include <optional>

#include "kernels/runtime/due_rows.h"
#include "kernels/seam/interpolate.h"
#include "kernels/warp/colour.h"
#include "kernels/warp/tiles.h"

namespace seamline::kernels {

struct alignas(16) Strip {
  std::array<int, 2> cameras;
  Float3 pole;      ///< From the first camera towards the second.
  Float3 front;     ///< The direction at x = `equator` in the middle row.
  Float3 side;      ///< The way that y grows from there.
  Float2 step;      ///< Radians for each pixel.
  Float2 crossing;  ///< The unit vector that leads across the seam, to the second camera's side.
  float equator;
  int top;  ///< A multiple of every cell's size, as `rows` is.
  int rows;
  bool closed;     ///< It goes all the way round.
  bool on_seam;    ///< The cameras meet in it. Otherwise they only come near each other.
  bool sideways;   ///< Their seam runs along x.
  int first_line;  ///< Of its path.
  int lines;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 place_of(const Float3& direction) const {
    const Float2 level{dot(direction, front), dot(direction, side)};
    const float latitude =
        quick_atan2(dot(direction, pole), std::sqrt(level.x * level.x + level.y * level.y));
    return {equator + latitude / step.x,
            top + rows * 0.5F + quick_atan2(level.y, level.x) / step.y};
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::optional<Float3> direction_at(const Float2& place) const {
    const float latitude = (place.x - equator) * step.x;
    const float longitude = (place.y - top - rows * 0.5F) * step.y;
    if (std::abs(latitude) > pi_v<float> / 2) return std::nullopt;
    return pole * std::sin(latitude) +
           (front * std::cos(longitude) + side * std::sin(longitude)) * std::cos(latitude);
  }

  /// Radians by which a place is past either end.
  [[nodiscard]] SEAMLINE_HOST_DEVICE float beyond(const Float2& place) const {
    return closed ? 0 : greater(greater(top - place.y, place.y - top - rows), 0.0F) * step.y;
  }

  /// The row of cells, 2^level pixels high, that stands in for one that may be just past an end.
  [[nodiscard]] SEAMLINE_HOST_DEVICE int own_row(int row, int level = 0) const {
    const int first = top >> level;
    const int count = rows >> level;
    if (closed) row += row < first ? count : row >= first + count ? -count : 0;
    return clamped(row, first, first + count - 1);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool has_looped_path() const { return closed && !sideways; }
  /// The same for a line of its path, counted from its first. It gives the index among all lines.
  [[nodiscard]] SEAMLINE_HOST_DEVICE int own_line(int line) const {
    if (has_looped_path()) line += line < 0 ? lines : line >= lines ? -lines : 0;
    return first_line + clamped(line, 0, lines - 1);
  }

  /// Both take rows of pixels, which may be past an end by up to the strip's length.
  SEAMLINE_HOST_DEVICE void make_due(const DueRows& due, int first_row, int last_row) const {
    constexpr int level = DueRows::section_level;
    for (int i = first_row >> level; i <= last_row >> level; ++i)
      due.add_section(own_row(i, level));
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool is_due(const DueRows& due, int first_row,
                                                 int last_row) const {
    constexpr int level = DueRows::section_level;
    bool found = false;
    for (int i = first_row >> level; i <= last_row >> level; ++i)
      found |= due.has_section(own_row(i, level));
    return found;
  }

  /// From a plane of cells 2^level pixels a side.
  template <class Element>
  [[nodiscard]] SEAMLINE_HOST_DEVICE Element read(const ConstPlaneView& cells, int level,
                                                  const Float2& place) const {
    const float scale = rough_exp2(-level);
    const float y = clamped<float>(place.y, top, top + rows);
    return bilinear({place.x * scale - 0.5F, y * scale - 0.5F}, cells.width, [&](int x, int row) {
      return cells.row<const Element>(own_row(row, level))[x];
    });
  }
};

struct Atlas {
  const Strip* strips;
  const std::uint16_t* strip_of_tile_row;
  int width;

  [[nodiscard]] SEAMLINE_HOST_DEVICE const Strip& strip_at(int y) const {
    return strips[strip_of_tile_row[y / tile_height]];
  }
};

inline constexpr int max_levels = 7;

/// Planes of cells over the atlas, each twice as coarse as the last.
struct Pyramid {
  std::array<PlaneView, max_levels> planes;
  int count;        ///< 0 if there is no pyramid.
  int first_level;  ///< The first plane's cells are 2^first_level pixels a side.

  template <class Element>
  [[nodiscard]] SEAMLINE_HOST_DEVICE Element read(const Strip& strip, int plane,
                                                  const Float2& place) const {
    return strip.read<Element>(planes[plane], first_level + plane, place);
  }
};

/// Makes a plane of Float4 from the one before it.
struct PyramidDown {
  Atlas atlas;
  ConstPlaneView fine;
  PlaneView coarse;
  int fine_level;

  SEAMLINE_HOST_DEVICE void operator()(int x, int y, int /*layer*/) const {
    const Strip& strip = atlas.strip_at(y << (fine_level + 1));
    Float4 sum{};
    for (int j = -1; j < 3; ++j) {
      const auto* row = fine.row<const Float4>(strip.own_row(2 * y + j, fine_level));
      const auto at = [&](int i) { return row[clamped(2 * x + i, 0, fine.width - 1)]; };
      sum = sum + (at(-1) + at(2) + (at(0) + at(1)) * 3) * (j == 0 || j == 1 ? 3 : 1);
    }
    coarse.row<Float4>(y)[x] = sum * (1.0F / 64);
  }
};

/// Of the sizes of a difference in R'G'B'.
SEAMLINE_HOST_DEVICE float beyond_noise(const Float3& sizes) {
  return greater(greater(greater(sizes.x, sizes.y), sizes.z) - 0.04F, 0.0F);
}

/// One frame's strips, and what is known so far of how to make their two sides agree.
struct StripPictures {
  Atlas atlas;
  ConstPlaneView
      pixels;   ///< RGBA as the cameras gave it: all first cameras, and beside them all second.
  Tiles tiles;  ///< From which `pixels` was drawn.
  const PhotometricCorrection* corrections;  ///< May be null.
  /// Of Float2: how many pixels further right and down the first camera has what the second does,
  /// at the place halfway between them.
  Pyramid disparities;

  /// R'G'B', and 1 where the camera sees it.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float4 pixel(int side, int x, int y) const {
    return levels(side, x, y) * (1.0F / 255);
  }

  /// What a camera shows of the thing that lies halfway at a pixel.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float4 pixel(const Strip& strip, int side, int x, int y,
                                                  const Float2& disparity) const {
    return square<1>(strip, side, x, y, disparity)[0];
  }

  /// The same for `size` x `size` pixels, row by row.
  template <int size>
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::array<Float4, size * size> square(
      const Strip& strip, int side, int left, int top, const Float2& disparity) const {
    std::array<Float4, size * size> found{};
    if (disparity.x == 0 && disparity.y == 0) {
      for (int i = 0; i < size * size; ++i) found[i] = pixel(side, left + i % size, top + i / size);
      return found;
    }
    const Float2 move = disparity * (0.5F - side);
    const Float2 whole{std::floor(move.x), std::floor(move.y)};
    const auto [across, down] = move - whole;
    std::array<Float4, size> above{};
    SEAMLINE_UNROLL
    for (int j = 0; j <= size; ++j) {
      const int y = strip.own_row(top + static_cast<int>(whole.y) + j);
      const auto at = [&](int i) {
        return levels(side, clamped(left + static_cast<int>(whole.x) + i, 0, atlas.width - 1), y);
      };
      for (int i = 0; i < size; ++i) {
        const Float4 level = at(i) * ((1 - across) / 255) + at(i + 1) * (across / 255);
        if (j > 0) found[(j - 1) * size + i] = above[i] * (1 - down) + level * down;
        above[i] = level;
      }
    }
    return found;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool both_see(int x, int y) const {
    const std::uint8_t* alpha = pixels.row(y) + 4 * x + 3;
    return alpha[0] != 0 && alpha[4 * atlas.width] != 0;
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 disparity_at(const Strip& strip, int x, int y) const {
    if (disparities.count == 0 || !strip.on_seam) return {};
    return disparities.read<Float2>(strip, 0, {1.0F * x, 1.0F * y});
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float2 position_at(int side, int x, int y) const {
    return tiles.position_at(side * atlas.width + x, y);
  }

  /// A camera's PhotometricCorrection, as it acts around a pixel that the camera sees.
  struct Lighting {
    Float3 encoded_gains{1, 1, 1};
    float shoulder = 0;

    SEAMLINE_HOST_DEVICE Float3 operator()(const Float4& pixel) const {
      return expose(pixel.xyz(), encoded_gains, shoulder);
    }
  };
  [[nodiscard]] SEAMLINE_HOST_DEVICE Lighting lighting(const Strip& strip, int side, int x,
                                                       int y) const {
    if (corrections == nullptr) return {};
    const PhotometricCorrection light = corrections[strip.cameras[side]];
    return {light.encoded_gains_at(position_at(side, x, y)), light.shoulder};
  }

  /// Over the pixels of a cell that both cameras see. A cell's size is even.
  struct Comparison {
    Float3 mean_size;  ///< Of the differences between their colours.
    float share;       ///< Of the cell's pixels.
  };
  [[nodiscard]] SEAMLINE_HOST_DEVICE Comparison compare(const Strip& strip, int left, int top,
                                                        int size, bool aligned) const {
    const int middle_x = left + size / 2;
    const int middle_y = top + size / 2;
    if (!both_see(middle_x, middle_y)) return {};
    const Float2 disparity = aligned ? disparity_at(strip, middle_x, middle_y) : Float2{};
    const Lighting first = lighting(strip, 0, middle_x, middle_y);
    const Lighting second = lighting(strip, 1, middle_x, middle_y);
    Comparison sum{};
    for (int y = top; y < top + size; y += 2) {
      for (int x = left; x < left + size; x += 2) {
        const auto a = square<2>(strip, 0, x, y, disparity);
        const auto b = square<2>(strip, 1, x, y, disparity);
        for (int i = 0; i < 4; ++i) {
          const float seen = a[i].w + b[i].w < 1.999F ? 0 : 1;
          const Float3 d = (second(b[i]) - first(a[i])) * seen;
          sum = {sum.mean_size + Float3{std::abs(d.x), std::abs(d.y), std::abs(d.z)},
                 sum.share + seen};
        }
      }
    }
    const float scale = 1 / greater(sum.share, 1.0F);
    return {sum.mean_size * scale, sum.share / (size * size)};
  }

  /// Of a cell of 2x2 pixels, in line and in equal light: the second camera's mean less the
  /// first's, and 1. All is 0 unless both see all of it.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float4 difference(const Strip& strip, int left,
                                                       int top) const {
    if (!both_see(left + 1, top + 1)) return {};
    const Float2 disparity = disparity_at(strip, left + 1, top + 1);
    const Float4 a = cell_mean(strip, 0, left, top, disparity * 0.5F);
    const Float4 b = cell_mean(strip, 1, left, top, disparity * -0.5F);
    if (a.w + b.w < 1.999F) return {};
    const auto [x, y, z] =
        lighting(strip, 1, left + 1, top + 1)(b) - lighting(strip, 0, left + 1, top + 1)(a);
    return {x, y, z, 1};
  }

 private:
  [[nodiscard]] SEAMLINE_HOST_DEVICE Float4 cell_mean(const Strip& strip, int side, int left,
                                                      int top, const Float2& move) const {
    const Float2 whole{std::floor(move.x), std::floor(move.y)};
    const auto [across, down] = move - whole;
    // Along a row, two channels at a time in the halves of a word. The weights add up to 256.
    const auto last = (static_cast<std::uint32_t>(across * 256) + 1) / 2;
    const std::array<std::uint32_t, 3> weights{128 - last, 128, last};
    Float4 sum{};
    SEAMLINE_UNROLL
    for (int j = 0; j < 3; ++j) {
      const auto* row =
          pixels.row<const std::uint32_t>(strip.own_row(top + static_cast<int>(whole.y) + j)) +
          side * atlas.width;
      std::uint32_t even = 0;
      std::uint32_t odd = 0;
      for (int i = 0; i < 3; ++i) {
        const std::uint32_t word =
            row[clamped(left + static_cast<int>(whole.x) + i, 0, atlas.width - 1)];
        even += (word & 0xFF00FF) * weights[i];
        odd += (word >> 8 & 0xFF00FF) * weights[i];
      }
      sum = sum + Float4{half_as_float(even, 0), half_as_float(odd, 0), half_as_float(even, 1),
                         half_as_float(odd, 1)} *
                      (j == 0   ? 1 - down
                       : j == 1 ? 1
                                : down);
    }
    return sum * (1.0F / (2 * 256 * 255));
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float4 levels(int side, int x, int y) const {
    const std::uint32_t word = pixels.row<const std::uint32_t>(y)[side * atlas.width + x];
    const auto byte = [&](int i) { return byte_as_float(word, i); };
    return {byte(0), byte(1), byte(2), byte(3)};
  }
};

}  // namespace seamline::kernels

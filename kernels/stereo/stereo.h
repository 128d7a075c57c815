// The searches of stereo matching. A disparity is an int16 in sixteenths of a pixel: the left
// picture's pixel x shows what the right one has at x - disparity.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/geometry/vector.h"
#include "kernels/runtime/due_rows.h"
#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

inline constexpr int subpixel_steps = 16;
inline constexpr std::int16_t no_match = INT16_MIN;
inline constexpr int most_disparities = 256;
inline constexpr int largest_block = 51;

// Of semi-global matching.
inline constexpr int path_count = 4;
inline constexpr int largest_jump_penalty = 160;
/// Disparities this near to the winner are the same surface at a slant, and no other match.
inline constexpr int slope_reach = 3;

SEAMLINE_HOST_DEVICE int clamp_index(int index, int count) { return clamped(index, 0, count - 1); }

/// The whole disparity that the search chose: refining never moves it by half a pixel.
SEAMLINE_HOST_DEVICE int whole_pixels(int disparity) {
  return (disparity + subpixel_steps / 2) >> 4;
}

/// What a search knows of one pixel's costs.
struct Winner {
  int index;  ///< Counted from the least disparity.
  std::uint32_t cost;
  std::uint32_t cost_before;  ///< At index - 1 and index + 1, where those exist.
  std::uint32_t cost_after;
  std::uint32_t rival_cost;  ///< The least at any index more than 1 away.
};

/// What to search, and where the answers go.
struct DisparitySearch {
  ConstPlaneView left;
  ConstPlaneView right;
  int least;  ///< The first disparity, in pixels.
  int count;  ///< A multiple of 8.
  bool subpixel;
  int uniqueness;  ///< Per cent; 0 is no test.
  PlaneView disparity;
  PlaneView confidence;  ///< Bytes; may have no data.

  /// False if record() needs only the differences between the winner's cost and its neighbours'.
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool needs_rival() const {
    return uniqueness > 0 || confidence.data != nullptr;
  }

  /// False if the winner's index is all that record() needs.
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool needs_costs() const { return subpixel || needs_rival(); }

  SEAMLINE_HOST_DEVICE void record(int x, int y, int index) const {
    disparity.row<std::int16_t>(y)[x] = static_cast<std::int16_t>((least + index) * subpixel_steps);
  }

  /// For a block's costs, which lie on a parabola near their least.
  SEAMLINE_HOST_DEVICE void record(int x, int y, const Winner& winner) const {
    const std::uint32_t before = winner.cost_before - winner.cost;
    const std::uint32_t after = winner.cost_after - winner.cost;
    int value = (least + winner.index) * subpixel_steps;
    if (refines(winner)) value += vertex(before, after, before + after);
    if (uniqueness > 0 && Wide{winner.rival_cost} * 100 <= Wide{winner.cost} * (100 + uniqueness)) {
      value = no_match;
    }
    store(x, y, value, winner);
  }

  /// For the sums of paths. `distant_cost` is the least more than `slope_reach` from the winner.
  ///
  /// Census costs lie on a V, and each path adds its slope penalty to both of the winner's
  /// neighbours, so a parabola would stay near whole pixels. The V's own slope is too noisy to
  /// divide by, and levels off in fine texture: a quarter of it counts, over a constant that is
  /// fitted to textures from white noise to a blur of 3 pixels.
  ///
  /// A path's least value is always near 0, so a ratio of sums says little. On a pattern that
  /// repeats, the winner leads only by the penalties that keep a path from changing its mind.
  SEAMLINE_HOST_DEVICE void record_paths(int x, int y, const Winner& winner,
                                         std::uint32_t distant_cost) const {
    constexpr std::uint32_t least_span = 120;
    const std::uint32_t before = winner.cost_before - winner.cost;
    const std::uint32_t after = winner.cost_after - winner.cost;
    int value = (least + winner.index) * subpixel_steps;
    if (refines(winner))
      value += vertex(8 * before, 8 * after, greater(before, after) + least_span);
    const std::uint32_t scale = winner.cost + path_count * largest_jump_penalty;
    if (uniqueness > 0 && (distant_cost - winner.cost) * 100 <= scale * uniqueness)
      value = no_match;
    store(x, y, value, winner);
  }

 private:
  using Wide = std::uint64_t;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool refines(const Winner& winner) const {
    return subpixel && winner.index > 0 && winner.index < count - 1;
  }

  SEAMLINE_HOST_DEVICE void store(int x, int y, int value, const Winner& winner) const {
    disparity.row<std::int16_t>(y)[x] = static_cast<std::int16_t>(value);
    if (confidence.data != nullptr) {
      const Wide lead = winner.rival_cost - winner.cost;
      confidence.row(y)[x] =
          lead == 0 ? 0 : static_cast<std::uint8_t>(lead * 255 / winner.rival_cost);
    }
  }

  /// (before - after) / (2 span) of a pixel, rounded to sixteenths from -7 to 7. Three bits of long
  /// division: a GPU divides slowly.
  static SEAMLINE_HOST_DEVICE int vertex(std::uint32_t before, std::uint32_t after,
                                         std::uint32_t span) {
    if (before == after) return 0;
    const Wide slope = before > after ? before - after : after - before;
    int steps = 0;
    for (int bit = 4; bit > 0; bit /= 2) {
      const Wide half_steps = 2 * (steps + bit) - 1;
      if (half_steps * span <= slope * subpixel_steps) steps += bit;
    }
    return before > after ? steps : -steps;
  }
};

/// The pixels x0 <= x < x1 and y0 <= y < y1.
struct Region {
  int x0, y0, x1, y1;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool holds(int x, int y) const {
    return x >= x0 && x < x1 && y >= y0 && y < y1;
  }
};

/// The pixels whose block fits in both pictures at every disparity, less the first column, which
/// OpenCV leaves out too.
inline Region region_of_blocks(int width, int height, int least, int count, int radius) {
  return {greater(least + count, 0) + radius, radius, width - radius + lesser(least, 0),
          height - radius};
}

/// Block matching by the sum of squared differences. Ties go to the least `index ^ 7`.
///
/// Only the region is written. It is not empty and lies `radius` inside the pictures; the right
/// picture's first and last columns repeat.
struct SsdJob {
  DisparitySearch search;
  int radius;
  Region region;
  DueRows due{};  ///< Other rows may be left as they are.
};
void run(const SsdJob& job, Cpu target);
void run(const SsdJob& job, Cuda target);

/// Semi-global matching of every pixel, along its row and its column in both directions. The cost
/// is the Hamming distance of census words; edges repeat. Ties go to the least index.
struct SgmJob {
  DisparitySearch search;
  std::uint8_t* workspace;  ///< Of sgm_workspace_bytes(), aligned as allocate() does.
};
void run(const SgmJob& job, Cpu target);
void run(const SgmJob& job, Cuda target);
std::size_t sgm_workspace_bytes(int width, int height, int count, Cpu target);
std::size_t sgm_workspace_bytes(int width, int height, int count, Cuda target);

inline constexpr int census_radius = 2;

/// A bit for each neighbour of (x, y) that is darker than it.
SEAMLINE_HOST_DEVICE std::uint32_t census_word(const ConstPlaneView& picture, int x, int y) {
  const std::uint8_t centre = picture.row(clamp_index(y, picture.height))[x];
  std::uint32_t word = 0;
  for (int j = -census_radius; j <= census_radius; ++j) {
    const std::uint8_t* row = picture.row(clamp_index(y + j, picture.height));
    for (int i = -census_radius; i <= census_radius; ++i) {
      if (i == 0 && j == 0) continue;
      word = word * 2 + (row[clamp_index(x + i, picture.width)] < centre ? 1 : 0);
    }
  }
  return word;
}

/// What a path pays to change its disparity by one.
inline constexpr int slope_penalty = 16;

/// What it pays for any larger change: less across an edge in the picture, where objects end. With
/// a cost of at most 24 on top, a path's value fits a byte.
SEAMLINE_HOST_DEVICE int jump_penalty(int contrast) {
  return greater(largest_jump_penalty * 6 / (6 + contrast), slope_penalty);
}

/// The horizontal Sobel filter's 1-2-1 column runs over this.
SEAMLINE_HOST_DEVICE int slope_x(const ConstPlaneView& picture, int x, int y) {
  const std::uint8_t* row = picture.row(clamp_index(y, picture.height));
  return row[clamp_index(x + 1, picture.width)] - row[clamp_index(x - 1, picture.width)];
}

/// Writes 1 for each pixel whose block has a mean measure of at least `least_mean`, and 0 for the
/// others. For `non_zero` the edges repeat; for `sobel_magnitude`, only blocks inside count.
struct BlockTestJob {
  enum class Measure { sobel_magnitude, non_zero };

  ConstPlaneView picture;
  Measure measure;
  int radius;
  int least_mean;
  PlaneView passed;  ///< Its rows start on multiples of 16 bytes, and are padded to them.

  [[nodiscard]] SEAMLINE_HOST_DEVICE int least_sum() const {
    return least_mean * (2 * radius + 1) * (2 * radius + 1);
  }
};
void run(const BlockTestJob& job, Cpu target);
void run(const BlockTestJob& job, Cuda target);

}  // namespace seamline::kernels

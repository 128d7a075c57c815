// Semi-global matching in three passes: the costs, the paths down and up each column, and then each
// row's two paths with its winners. The compiler vectorises the loops over disparities, once for
// each of Highway's targets.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "kernels/cpu/threads.h"
#include "kernels/stereo/stereo.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sgm.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {
namespace {

using Byte = std::uint8_t;

enum class Volume { costs, down, up };

Byte* cell(const SgmJob& job, Volume volume, int x, int y) {
  const ConstPlaneView& picture = job.search.left;
  const std::size_t row = static_cast<std::size_t>(volume) * picture.height + y;
  return job.workspace + (row * picture.width + x) * job.search.count;
}

/// Of a word below 2^24. A count in halves of a byte vectorises, which std::popcount does not.
HWY_INLINE Byte count_bits(std::uint32_t word) {
  word -= word >> 1 & 0x55555555;
  word = (word & 0x33333333) + (word >> 2 & 0x33333333);
  word += (word >> 8) + (word >> 16);
  return static_cast<Byte>((word & 15) + (word >> 4 & 15));
}

/// A path's values at the pixel that it has reached.
class Path {
 public:
  explicit Path(int count) : count_(count) { values_.front() = values_[count + 1] = unreachable; }

  HWY_INLINE void advance(const Byte* HWY_RESTRICT costs, int pixel, Byte* HWY_RESTRICT result) {
    const int count = count_;
    const Byte least = least_;
    const auto jump = static_cast<Byte>(jump_penalty(std::abs(pixel - pixel_)));
    const Byte* HWY_RESTRICT last = values_.data();
    Byte new_least = UINT8_MAX;
    for (int i = 0; i < count; ++i) {
      const Byte sloped = lesser(last[i], last[i + 2]) + slope_penalty;
      const Byte rise = lesser(last[i + 1], sloped) - least;
      result[i] = costs[i] + lesser(rise, jump);
      new_least = lesser(new_least, result[i]);
    }
    std::copy_n(result, count, values_.begin() + 1);
    least_ = new_least;
    pixel_ = pixel;
  }

 private:
  static constexpr Byte unreachable = UINT8_MAX - slope_penalty;

  std::array<Byte, most_disparities + 2> values_{};
  int count_;
  int pixel_ = 0;
  Byte least_ = 0;
};

HWY_INLINE void choose(const DisparitySearch& search, int x, int y, std::uint16_t* sums) {
  const int count = search.count;
  std::uint32_t best = UINT32_MAX;
  for (int i = 0; i < count; ++i)
    best = lesser<std::uint32_t>(best, sums[i] * most_disparities + i);
  const int index = static_cast<int>(best % most_disparities);
  if (!search.needs_costs()) return search.record(x, y, index);

  Winner winner{index, sums[index], sums[std::max(index - 1, 0)],
                sums[std::min(index + 1, count - 1)], 0};
  const auto least_beyond = [&](int reach) {
    std::fill(sums + std::max(index - reach, 0), sums + std::min(index + reach + 1, count),
              UINT16_MAX);
    std::uint16_t least = UINT16_MAX;
    for (int i = 0; i < count; ++i) least = lesser(least, sums[i]);
    return least;
  };
  if (search.confidence.data != nullptr) winner.rival_cost = least_beyond(1);
  search.record_paths(x, y, winner, search.uniqueness > 0 ? least_beyond(slope_reach) : 0);
}

/// census_word() of a whole row, a neighbour at a time, which vectorises.
void take_census(const ConstPlaneView& picture, int y, std::uint32_t* HWY_RESTRICT words) {
  const int width = picture.width;
  const Byte* centres = picture.row(y);
  std::fill_n(words, width, 0);
  for (int j = -census_radius; j <= census_radius; ++j) {
    const Byte* row = picture.row(clamp_index(y + j, picture.height));
    for (int i = -census_radius; i <= census_radius; ++i) {
      if (i == 0 && j == 0) continue;
      for (int x = census_radius; x < width - census_radius; ++x) {
        words[x] = words[x] * 2 + (row[x + i] < centres[x] ? 1 : 0);
      }
    }
  }
  for (int edge = 0; edge < std::min(census_radius, width); ++edge) {
    for (const int x : {edge, width - 1 - edge}) words[x] = census_word(picture, x, y);
  }
}

}  // namespace

void compare_rows(const SgmJob& job, int begin, int end) {
  const DisparitySearch search = job.search;
  const int width = search.left.width;
  // Backwards, so that disparities grow with the address.
  std::vector<std::uint32_t> right(width + search.count);
  std::vector<std::uint32_t> words(width);
  for (int y = begin; y < end; ++y) {
    take_census(search.right, y, words.data());
    for (int i = 0; i < std::ssize(right); ++i) {
      right[i] = words[clamp_index(width - 1 - search.least - i, width)];
    }
    take_census(search.left, y, words.data());
    for (int x = 0; x < width; ++x) {
      const std::uint32_t left = words[x];
      const std::uint32_t* HWY_RESTRICT matches = &right[width - 1 - x];
      Byte* HWY_RESTRICT costs = cell(job, Volume::costs, x, y);
      for (int i = 0; i < search.count; ++i) costs[i] = count_bits(left ^ matches[i]);
    }
  }
}

void follow_columns(const SgmJob& job, int begin, int end) {
  const ConstPlaneView& picture = job.search.left;
  for (const Volume volume : {Volume::down, Volume::up}) {
    std::vector<Path> paths(end - begin, Path(job.search.count));
    for (int step = 0; step < picture.height; ++step) {
      const int y = volume == Volume::down ? step : picture.height - 1 - step;
      for (int x = begin; x < end; ++x) {
        paths[x - begin].advance(cell(job, Volume::costs, x, y), picture.row(y)[x],
                                 cell(job, volume, x, y));
      }
    }
  }
}

void follow_rows(const SgmJob& job, int begin, int end) {
  const int width = job.search.left.width;
  const int count = job.search.count;
  std::vector<Byte> rightward(static_cast<std::size_t>(width) * count);
  std::array<Byte, most_disparities> leftward{};
  std::array<std::uint16_t, most_disparities> sums{};
  for (int y = begin; y < end; ++y) {
    const Byte* pixels = job.search.left.row(y);
    Path there(count);
    for (int x = 0; x < width; ++x) {
      there.advance(cell(job, Volume::costs, x, y), pixels[x], &rightward[x * count]);
    }
    Path back(count);
    for (int x = width - 1; x >= 0; --x) {
      back.advance(cell(job, Volume::costs, x, y), pixels[x], leftward.data());
      const Byte* down = cell(job, Volume::down, x, y);
      const Byte* up = cell(job, Volume::up, x, y);
      const Byte* across = &rightward[x * count];
      for (int i = 0; i < count; ++i) sums[i] = down[i] + up[i] + across[i] + leftward[i];
      choose(job.search, x, y, sums.data());
    }
  }
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(compare_rows);
HWY_EXPORT(follow_columns);
HWY_EXPORT(follow_rows);

std::size_t sgm_workspace_bytes(int width, int height, int count, Cpu /*target*/) {
  return std::size_t{3} * width * height * count;
}

void run(const SgmJob& job, Cpu /*target*/) {
  const ConstPlaneView& picture = job.search.left;
  parallel_for(picture.height, 8,
               [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(compare_rows)(job, begin, end); });
  parallel_for(picture.width, 64,
               [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(follow_columns)(job, begin, end); });
  parallel_for(picture.height, 8,
               [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(follow_rows)(job, begin, end); });
}

}  // namespace seamline::kernels
#endif

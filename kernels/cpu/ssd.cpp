// SSD block matching in tiles, with a pixel's disparities along the lanes of a vector.
//
// Each column keeps its costs summed over the block's rows, and a pixel's costs are a running sum
// of those. A tile's columns stay in the second-level cache.
#include <algorithm>
#include <array>
#include <vector>

#include "kernels/cpu/threads.h"
#include "kernels/stereo/stereo.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ssd.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int most_lanes = 16;
using Words = hn::CappedTag<std::uint32_t, most_lanes>;

/// A key is a cost, and below it `index ^ 7`. Where both fit a word, costs are kept as keys.
constexpr int index_bits = 7;
constexpr int largest_keyed_block = 21;
static_assert(255 * 255 * largest_keyed_block * largest_keyed_block < 1 << (32 - index_bits));
/// Otherwise the index has a byte, and costs from this one on all have its keys.
constexpr std::uint32_t saturated = (1 << 24) - 1;

constexpr std::uint32_t pair_of(int low, int high) {
  return static_cast<std::uint16_t>(low) | static_cast<std::uint32_t>(high) << 16;
}

/// Of pairs of 16-bit numbers: (a - b) . (c - d).
HWY_INLINE hn::Vec<Words> dot_of_differences(hn::Vec<Words> a, hn::Vec<Words> b, hn::Vec<Words> c,
                                             hn::Vec<Words> d) {
#if HWY_TARGET == HWY_SCALAR
  const auto difference = [](hn::Vec<Words> from, hn::Vec<Words> to, int shift) {
    return static_cast<std::int16_t>((hn::GetLane(from) >> shift) - (hn::GetLane(to) >> shift));
  };
  return hn::Set(Words(), difference(a, b, 0) * difference(c, d, 0) +
                              difference(a, b, 16) * difference(c, d, 16));
#else
  const hn::RebindToSigned<Words> sums;
  const hn::Repartition<std::int16_t, Words> halves;
  auto rest = hn::Zero(sums);
  const auto first = hn::ReorderWidenMulAccumulate(
      sums, hn::BitCast(halves, a) - hn::BitCast(halves, b),
      hn::BitCast(halves, c) - hn::BitCast(halves, d), hn::Zero(sums), rest);
  return hn::BitCast(Words(), hn::RearrangeToOddPlusEven(first, rest));
#endif
}

/// A row that enters the block and one that leaves it. With a and b for the differences between
/// the pictures in these rows, a column's cost changes by (a, b) . (a, -b).
struct RowChange {
  std::vector<std::uint32_t> pairs;
  std::vector<std::uint32_t> factors;  ///< Times the costs' scale.

  explicit RowChange(int size) : pairs(size), factors(size) {}

  /// No row leaves if `leaving` is negative.
  template <int direction, int scale>
  void read(const ConstPlaneView& picture, int entering, int leaving, int first_column) {
    const std::uint8_t* in = picture.row(entering);
    const std::uint8_t* out = picture.row(std::max(leaving, 0));
    const int mask = leaving < 0 ? 0 : 255;
    std::uint32_t* __restrict plain = pairs.data();
    std::uint32_t* __restrict scaled = factors.data();
    const auto put = [&](int i, int x) {
      plain[i] = pair_of(in[x], out[x] & mask);
      scaled[i] = pair_of(in[x] * scale, (out[x] & mask) * -scale);
    };
    // The part inside the picture has a loop of its own, which can be vectorised.
    const int size = static_cast<int>(pairs.size());
    const int last = picture.width - 1;
    const int to_picture = direction > 0 ? -first_column : first_column - last;
    const int begin = clamped(to_picture, 0, size);
    const int end = clamped(to_picture + picture.width, 0, size);
    for (int i = 0; i < begin; ++i) put(i, direction > 0 ? 0 : last);
    for (int i = begin; i < end; ++i) put(i, first_column + direction * i);
    for (int i = end; i < size; ++i) put(i, direction > 0 ? last : 0);
  }
};

template <bool keyed>
class TileMatcher {
 public:
  TileMatcher(const SsdJob& job, const Region& tile)
      : search_(job.search),
        radius_(job.radius),
        tile_(tile),
        count_(keyed ? job.search.count : divide_up(job.search.count, most_lanes) * most_lanes),
        columns_(tile.x1 - tile.x0 + 2 * radius_),
        left_(columns_),
        right_(columns_ + count_),
        column_costs_(
            hwy::AllocateAligned<std::uint32_t>(std::size_t{1} * (columns_ + 1) * count_)) {
    if (!column_costs_) throw std::bad_alloc();
    std::fill_n(column_costs_.get(), (columns_ + 1) * count_, 0);
    for (int i = 0; i < count_; ++i) tie_breaks_[i] = i < search_.count ? i ^ 7 : UINT32_MAX;
  }

  void match() {
    const int top = tile_.y0 - radius_;
    const int first = tile_.x0 - radius_;
    for (int row = top; row < tile_.y1 + radius_; ++row) {
      const int leaving = row - 2 * radius_ - 1 >= top ? row - 2 * radius_ - 1 : -1;
      left_.read<1, 1 << cost_shift>(search_.left, row, leaving, first);
      // Backwards, so that disparities grow with the address.
      right_.read<-1, 1 << cost_shift>(search_.right, row, leaving,
                                       first + columns_ - 1 - search_.least);
      const int y = row - radius_;
      for (int i = 0; i < count_; ++i) costs_[i] = keyed ? tie_breaks_[i] : 0;
      for (int column = 0; column < columns_; ++column) {
        if (y < tile_.y0 || column < 2 * radius_) {
          add_column<false>(column);
        } else {
          record(first + column - radius_, y, add_column<true>(column));
        }
      }
    }
  }

 private:
  static constexpr int cost_shift = keyed ? index_bits : 0;

  /// Updates a column and adds it to the costs. If that completes a block, it also removes the
  /// column before the block, and returns the least key.
  template <bool completes>
  HWY_INLINE std::uint32_t add_column(int column) {
    const Words words;
    const std::size_t count = count_;
    const std::uint32_t* right_pairs = right_.pairs.data() + columns_ - 1 - column;
    const std::uint32_t* right_factors = right_.factors.data() + columns_ - 1 - column;
    const auto left_pair = hn::Set(words, left_.pairs[column]);
    const auto left_factor = hn::Set(words, left_.factors[column]);
    std::uint32_t* entering = column_costs_.get() + (column + 1) * count;
    const std::uint32_t* leaving = completes ? entering - (2 * radius_ + 1) * count : nullptr;
    auto best = hn::Set(words, UINT32_MAX);
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count; i += hn::Lanes(words)) {
      const auto column_cost = hn::Load(words, entering + i) +
                               dot_of_differences(left_pair, hn::LoadU(words, right_pairs + i),
                                                  left_factor, hn::LoadU(words, right_factors + i));
      hn::Store(column_cost, words, entering + i);
      auto cost = hn::Load(words, &costs_[i]) + column_cost;
      if constexpr (completes) {
        cost = cost - hn::Load(words, leaving + i);
        best = hn::Min(best, keyed ? cost
                                   : hn::ShiftLeft<8>(hn::Min(cost, hn::Set(words, saturated))) |
                                         hn::Load(words, &tie_breaks_[i]));
      }
      hn::Store(cost, words, &costs_[i]);
    }
    return completes ? hn::GetLane(hn::MinOfLanes(words, best)) : 0;
  }

  HWY_INLINE void record(int x, int y, std::uint32_t key) const {
    int index = static_cast<int>(key % (keyed ? 1 << index_bits : 256)) ^ 7;
    if (!keyed && key >> 8 == saturated) {
      for (int i = 0; i < search_.count; ++i) {
        if (costs_[i ^ 7] < costs_[index]) index = i ^ 7;
      }
    }
    if (!search_.needs_costs()) return search_.record(x, y, index);
    const auto cost = [&](int i) { return costs_[clamp_index(i, search_.count)] >> cost_shift; };
    search_.record(x, y,
                   {index, cost(index), cost(index - 1), cost(index + 1),
                    search_.needs_rival() ? rival(index) : 0});
  }

  [[nodiscard]] std::uint32_t rival(int index) const {
    const Words words;
    const hn::RebindToSigned<Words> steps;
    const auto none = hn::Set(words, UINT32_MAX);
    auto least = none;
    auto distance = hn::Iota(steps, -index);
    for (int i = 0; i < count_; i += hn::Lanes(words)) {
      const auto counts = hn::And(hn::Abs(distance) > hn::Set(steps, 1),
                                  distance < hn::Set(steps, search_.count - index));
      least = hn::Min(
          least, hn::IfThenElse(hn::RebindMask(words, counts), hn::Load(words, &costs_[i]), none));
      distance = distance + hn::Set(steps, hn::Lanes(words));
    }
    return hn::GetLane(hn::MinOfLanes(words, least)) >> cost_shift;
  }

  alignas(64) std::array<std::uint32_t, most_disparities> costs_{};
  alignas(64) std::array<std::uint32_t, most_disparities> tie_breaks_{};
  DisparitySearch search_;
  int radius_;
  Region tile_;
  int count_;  ///< Of disparities, in whole vectors. Those past the search never win.
  int columns_;
  RowChange left_;
  RowChange right_;
  hwy::AlignedFreeUniquePtr<std::uint32_t[]> column_costs_;  ///< After a column of zeros.
};

}  // namespace

void match_tile(const SsdJob& job, const Region& tile) {
  const std::size_t count = job.search.count;
  const bool keyed = 2 * job.radius + 1 <= largest_keyed_block && count <= 1 << index_bits &&
                     count % hn::Lanes(Words()) == 0;
  keyed ? TileMatcher<true>(job, tile).match() : TileMatcher<false>(job, tile).match();
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(match_tile);

void run(const SsdJob& job, Cpu /*target*/) {
  const Region& region = job.region;
  const int width = region.x1 - region.x0;
  const int height = region.y1 - region.y0;
  // Tiles overlap by a block, so they are as large as the cache and the number of threads allow.
  const int across = divide_up(width, std::max((1 << 16) / job.search.count, 256));
  const int down = std::clamp(divide_up(4 * thread_count(), across), 1,
                              std::max(height / (4 * job.radius + 2), 1));
  parallel_for(across * down, 1, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const int column = i % across;
      const int row = i / across;
      const int bottom = region.y0 + height * (row + 1) / down;
      Region run{region.x0 + width * column / across, region.y0 + height * row / down,
                 region.x0 + width * (column + 1) / across};
      for (; run.y0 < bottom; run.y0 = run.y1 + 1) {
        run.y1 = run.y0;
        while (run.y1 < bottom && job.due.has_any(run.y1, run.y1)) ++run.y1;
        if (run.y1 > run.y0) HWY_DYNAMIC_DISPATCH(match_tile)(job, run);
      }
    }
  });
}

}  // namespace seamline::kernels
#endif

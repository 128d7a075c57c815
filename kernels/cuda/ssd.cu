// SSD block matching on the tensor cores, with every cost in a register.
//
// (L - R)^2 is L^2 - 2LR + R^2. A block of threads walks down a tile of columns, and from one row
// to the next the sum of LR changes by a row that enters, less one that leaves. For 16 columns of
// the left picture against 8 of the right, that change is a product of matrices of bytes. A warp
// has one or two slabs of 16 columns, and for each enough products to cover every disparity.
//
// A signed byte cannot hold -R, so the factor is 127 - R as a row enters and R - 128 as it leaves.
// What that adds depends on the left column alone, as L^2 does, and so does not affect the choice.
// This surplus is summed apart, and only to compare the winner with its rival.
//
// The sums leave room for few warps, so the kernel is bound by the latency of their instructions.
#include <algorithm>
#include <functional>

#include "kernels/cuda/byte_products.cuh"
#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/ssd_stage.cuh"

namespace seamline::kernels {
namespace {

using Wide = long long;

constexpr int most_rows = 384;            ///< Of a tile: each that leaves lowers all keys a little.
constexpr int largest_narrow_block = 21;  ///< Larger ones need Wide keys.
static_assert(Wide{key_scale} * 255 * largest_narrow_block *
                  (257 * largest_narrow_block + 2 * most_rows) <
              INT32_MAX);

/// values[index] of an array in registers, by halving it.
template <int count>
__device__ int pick(std::array<int, count> values, int index) {
#pragma unroll
  for (int apart = 1; apart < count; apart *= 2) {
#pragma unroll
    for (int i = 0; i + apart < count; i += 2 * apart) {
      if ((index & apart) != 0) values[i] = values[i + apart];
    }
  }
  return values[0];
}

/// A thread's share of its warp's costs. Counted from the warp's first entry, it has the left
/// columns `row_ + 8h`, against the right columns `8j + column_ + e` that their searches reach.
template <class Shape, bool with_costs>
class Costs {
 public:
  /// Sums outside the search start higher than any cost, and so never win.
  __device__ explicit Costs(const SsdJob& job)
      : block_(2 * job.radius + 1), start_(-(255 * 255 * block_ * block_ / 2 + 1)) {
    each_sum([&](int j, int h, int e) {
      const bool searched = static_cast<unsigned>(first_index(h, e) - 8 * j) < job.search.count;
      sum(j, h, e) = searched ? start_ : 0;
    });
  }

  /// The column of the tile whose winner this thread gets, and whether it is the first to have it.
  [[nodiscard]] __device__ int column() const { return first_ + row_ + threadIdx.x % rows * 8; }
  [[nodiscard]] __device__ bool owns_column() const { return threadIdx.x % 4 < rows; }

  __device__ void advance(const Stage<Shape>& stage, const StepRows& step) {
    // Narrow keys need no loop, and then the compiler weaves the products into the other work.
    const int passes = sizeof(Key) == sizeof(int) ? 1 : divide_up(block_, 8 * parts);
#pragma unroll 1
    for (int done = 0; done < 8 * parts * passes; done += 8 * parts) {
#pragma unroll
      for (int h = 0; h < rows; h += 2) {
        const int first = first_ + row_ + column_ + done + 8 * h;
        unsigned left[parts][2];
#pragma unroll
        for (int i = 0; i < 2 * parts; ++i) {
          const int inside = block_ - done - i / 2 * 8 - column_;
          const unsigned mask = inside > 1 ? ~0U : inside > 0 ? 0xffff : 0;
          const unsigned word = left[i / 2][i % 2] = stage.left[first + 8 * (i / 2 + i % 2)] & mask;
          if constexpr (with_costs) {
            int& surplus = surplus_[h + i % 2];
            surplus = add_products(surplus, word, word ^ step.signing());
            surplus = add_products(surplus, word, step.signing());
          }
        }
#pragma unroll
        for (int i = 0; i < products * parts; ++i) {
          const int j = i / parts;
          add_products(sums_[h / 2][j], left[i % parts], stage.right[first + 8 * (j + i % parts)]);
        }
      }
    }
  }

  __device__ Winner choose(const Stage<Shape>& stage, bool with_rival) {
    each_sum([&](int j, int h, int e) {
      const Key own = key(stage, j, h, e);
      least_[h][e] = j == h / 2 * 2 ? own : lesser(least_[h][e], own);
    });
    const Wide best =
        across_row(each_row([&](int h) { return lesser(rank(h, 0), rank(h, 1)); }), lesser<Wide>);
    Winner winner{index_of(best)};
    if constexpr (with_costs) {
      const auto indices = each_row([&](int h) { return __shfl_sync(~0U, winner.index, h, 4); });
      const std::uint32_t surplus = across_row(surplus_, std::plus{}) + 2 * start_;
      const auto [before, after] = neighbours(stage, indices);
      winner.cost = static_cast<int>(best >> (tag_bits + 3)) - surplus;
      winner.cost_before = before - surplus;
      winner.cost_after = after - surplus;
      if (with_rival) winner.rival_cost = rival(stage, indices) - surplus;
    }
    return winner;
  }

 private:
  using Key = typename Shape::Key;
  using Wrapping = std::make_unsigned_t<Key>;
  static constexpr int products = Shape::span / 8 + 2;  ///< For each slab.
  static constexpr int rows = 2 * Shape::slabs;
  using Rows = std::array<int, rows>;
  static constexpr int parts = divide_up(largest_narrow_block, 8);  ///< Of 8 columns, in a pass.

  /// The largest `first` in advance(): the last warp's last lane and slab, in the last pass.
  static constexpr int last_first =
      Shape::columns - 16 + 7 + 6 + 8 * parts * (divide_up(largest_block, 8 * parts) - 1);
  static_assert(last_first + 8 * parts < decltype(Stage<Shape>::left)::size);
  static_assert(last_first + 8 * (products + parts - 2) < decltype(Stage<Shape>::right)::size);

  template <class Visit>
  static __device__ void each_sum(Visit visit) {
#pragma unroll
    for (int i = 0; i < (products + rows - 2) * rows * 2; ++i) {
      const int j = i / (2 * rows);
      const int h = i / 2 % rows;
      if (j >= h / 2 * 2 && j < h / 2 * 2 + products) visit(j, h, i % 2);
    }
  }

  template <class Make>
  static __device__ auto each_row(Make make) {
    std::array<decltype(make(0)), rows> values;
#pragma unroll
    for (int h = 0; h < rows; ++h) values[h] = make(h);
    return values;
  }

  __device__ int& sum(int j, int h, int e) { return sums_[h / 2][j - h / 2 * 2][h % 2][e]; }

  /// Of the disparity at j = 0. It is 8 less at each next j.
  [[nodiscard]] __device__ int first_index(int h, int e) const {
    return Shape::span + row_ + 8 * h - column_ - e;
  }

  static __device__ Key key_of(int sum, Key right_key) {
    return static_cast<Wrapping>(sum) * (2 * key_scale) + right_key;
  }

  __device__ Key key(const Stage<Shape>& stage, int j, int h, int e) {
    struct alignas(2 * sizeof(Key)) Pair {
      Key keys[2];
    };
    const Pair right = reinterpret_cast<const Pair*>(stage.right_keys + first_ + column_)[4 * j];
    return key_of(sum(j, h, e), right.keys[e]);
  }

  /// A least key, with index ^ 7 in place of its tag, which takes three more bits.
  [[nodiscard]] __device__ Wide rank(int h, int e) const {
    return Wide{least_[h][e]} * 8 + ((first_index(0, e) ^ 7) + first_ + 8 * (h + 1 - key_scale));
  }
  static __device__ int index_of(Wide rank) { return (rank & (8 * key_scale - 1)) ^ 7; }

  /// The costs before and after the winner. Those of one h and e are 8 apart, so one at most is.
  __device__ std::array<int, 2> neighbours(const Stage<Shape>& stage, const Rows& winners) {
    Rows before{};
    Rows after{};
#pragma unroll
    for (int i = 0; i < 2 * rows; ++i) {
      const int h = i / 2;
      const int e = i % 2;
      std::array<int, products> sums;
#pragma unroll
      for (int j = 0; j < products; ++j) sums[j] = sums_[h / 2][j][h % 2][e];
      const int ahead = first_index(h, e) - winners[h] + 1;
      const int j = max(ahead >> 3, 0);
      const int cost = key_of(pick<products>(sums, j - h / 2 * 2),
                              stage.right_keys[first_ + column_ + e + 8 * j]) >>
                       tag_bits;
      if ((ahead & 7) == 0) before[h] = cost;
      if ((ahead & 7) == 2) after[h] = cost;
    }
    return {across_row(before, std::plus{}), across_row(after, std::plus{})};
  }

  /// Where a least key is the winner or its neighbour, the second least stands in.
  __device__ int rival(const Stage<Shape>& stage, const Rows& winners) {
    __syncwarp();  // Makes the compiler work the keys out again, for want of registers.
    Wrapping gaps[rows][2] = {};
    each_sum([&](int j, int h, int e) {
      const Wrapping gap = static_cast<Wrapping>(key(stage, j, h, e)) + ~least_[h][e];
      gaps[h][e] = j == h / 2 * 2 ? gap : lesser(gaps[h][e], gap);
    });
    const auto cost = [&](int h, int e) -> int {
      const bool near = abs(index_of(rank(h, e)) - winners[h]) <= 1;
      return static_cast<Key>(least_[h][e] + (near ? gaps[h][e] + 1 : 0)) >> tag_bits;
    };
    return across_row(each_row([&](int h) { return lesser(cost(h, 0), cost(h, 1)); }), lesser<int>);
  }

  const int first_ = threadIdx.x / 32 * 8 * rows;
  const int row_ = threadIdx.x % 32 / 4;
  const int column_ = threadIdx.x % 4 * 2;
  const int block_;
  const int start_;
  ProductSums sums_[Shape::slabs][products];
  Key least_[rows][2] = {};
  Rows surplus_{};  ///< This thread's part of what each column's keys have over its costs.
};

/// A thread has a register for each of its sums, and about 70 more.
template <class Shape>
constexpr int blocks_per_processor = Shape::span * Shape::slabs <= 192 ? 3 : 2;

template <class Shape, bool with_costs>
__global__ void __launch_bounds__(ssd_threads, blocks_per_processor<Shape>)
    match_blocks(const __grid_constant__ SsdJob job, int tile_rows) {
  __shared__ Stage<Shape> stages[4];
  wait_for_last_kernel();
  const int x0 = job.region.x0 + blockIdx.x * Shape::columns;
  const int y0 = job.region.y0 + blockIdx.y * tile_rows;
  if (!job.due.has_any(y0, y0 + tile_rows - 1)) return;
  const int steps = job.radius + min(tile_rows, job.region.y1 - y0);
  Stager<Shape> stager(job, x0);
  Costs<Shape, with_costs> costs(job);
  const int x = x0 + costs.column();
  const bool records = costs.owns_column() && x < job.region.x1;

  // Staging runs two steps ahead, so that one barrier a step is enough for it.
  const auto take = [&](int step, bool complete) {
    const StepRows coming(y0, job.radius, min(step + 2, steps - 1));
    __builtin_assume(!complete || (step >= job.radius && min(step + 2, steps - 1) >= job.radius));
    stager.load(coming);
    const auto& stage = stages[step & 3];
    if (complete || step + 1 == job.radius) stager.sum_up(stages[(step + 1) & 3]);
    if (complete || step >= 0) costs.advance(stage, StepRows(y0, job.radius, step));
    const Winner winner = complete ? costs.choose(stage, job.search.needs_rival()) : Winner{};
    stager.store(coming, stages[(step + 2) & 3]);
    __syncthreads();
    return winner;
  };
#pragma unroll 1
  for (int step = -2; step < job.radius; ++step) take(step, false);
#pragma unroll 1
  for (int step = job.radius; step < steps; ++step) {
    const Winner winner = take(step, true);
    const int y = y0 + step - job.radius;
    if (!records) continue;
    with_costs ? job.search.record(x, y, winner) : job.search.record(x, y, winner.index);
  }
}

/// Tall tiles waste the least on their first block, but the last wave of tiles should be full too.
int rows_of_a_tile(int height, int radius, int tiles_across, int resident_blocks) {
  int best_rows = height;
  long best_steps = LONG_MAX;
  for (int waves = 1; waves <= 4; ++waves) {
    const int down = std::max(waves * resident_blocks / tiles_across, divide_up(height, most_rows));
    const int rows = divide_up(height, down);
    const long steps =
        long{divide_up(divide_up(height, rows) * tiles_across, resident_blocks)} * (rows + radius);
    if (steps < best_steps) best_steps = steps, best_rows = rows;
  }
  return best_rows;
}

template <class Shape>
void run_as(const SsdJob& job, Cuda target) {
  const auto kernel =
      job.search.needs_costs() ? match_blocks<Shape, true> : match_blocks<Shape, false>;
  int device = 0;
  int processors = 0;
  int blocks_each = 0;
  check(cudaGetDevice(&device), "find its device");
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device),
        "describe the GPU");
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel, ssd_threads, 0),
        "load the block matcher");

  const int height = job.region.y1 - job.region.y0;
  const int across = divide_up(job.region.x1 - job.region.x0, Shape::columns);
  // Few rows are due as a rule, and then the time is that of one tile.
  constexpr int short_tile = 12;
  const int rows = job.due.rounds != nullptr
                       ? short_tile
                       : rows_of_a_tile(height, job.radius, across, processors * blocks_each);
  launch_chained("match blocks", kernel, dim3(across, divide_up(height, rows)), ssd_threads,
                 target.stream, job, rows);
}

template <int span>
void run_with_span(const SsdJob& job, Cuda target) {
  if constexpr (span < most_disparities) {
    if (job.search.count > span) return run_with_span<span + 64>(job, target);
  }
  2 * job.radius + 1 > largest_narrow_block ? run_as<SsdShape<span, Wide>>(job, target)
                                            : run_as<SsdShape<span, int>>(job, target);
}

}  // namespace

void run(const SsdJob& job, Cuda target) { run_with_span<64>(job, target); }

}  // namespace seamline::kernels

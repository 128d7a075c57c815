// The pictures' rows for one step of ssd.cu, brought into shared memory as its products need them.
#pragma once

#include "kernels/stereo/stereo.h"

namespace seamline::kernels {

inline constexpr int ssd_threads = 128;

/// A key is a cost, times 2^tag_bits, plus a tag that falls from each 8 right columns to the next.
inline constexpr int tag_bits = 6;
inline constexpr int key_scale = 1 << tag_bits;

/// What a kernel is compiled for: up to `span` disparities, and keys of 32 or 64 bits.
template <int most, class KeyType>
struct SsdShape {
  using Key = KeyType;
  static constexpr int span = most;
  static constexpr int slabs = span <= 128 ? 2 : 1;  ///< Of 16 columns each, for a warp.
  static constexpr int columns = ssd_threads / 32 * 16 * slabs;
  /// Entries. Those that are read further on are multiplied by 0.
  static constexpr int most_past_tile = 64;
  /// Entries past the staged ones, which the last products of the largest blocks read.
  static constexpr int padding = 8;
  /// The entries that each thread stages.
  static constexpr int left_share = divide_up(columns + most_past_tile, ssd_threads);
  static constexpr int right_share = divide_up(span + columns + most_past_tile, ssd_threads);
};

/// The two rows of a step. The first `radius` steps of a tile add two rows each, the next adds one
/// and completes the first block, and the rest add one and remove one.
struct StepRows {
  int first;
  int second;
  int sign;  ///< Of the second.

  __device__ StepRows(int top, int radius, int step) {
    sign = step < radius ? 1 : (step == radius ? 0 : -1);
    first = top + (step < radius ? 2 * step - radius : step);
    second = sign < 0 ? first - 2 * radius - 1 : first + sign;
  }

  /// XOR with it makes a word of pixels signed: 127 - p in a row that enters, and p - 128 in one
  /// that leaves.
  [[nodiscard]] __device__ unsigned signing() const { return sign < 0 ? 0x807f807f : 0x7f7f7f7f; }
};

/// An entry is a column, counted from the first of the tile's first block. In the right picture
/// that block is the one at a disparity `span` past the least.
template <class Shape>
struct Stage {
  /// Word i is entry i's pixels in the two rows, and then entry i + 1's.
  template <int share>
  struct Words {
    static constexpr int size = share * ssd_threads + Shape::padding;
    alignas(4) std::uint16_t halves[2 * size + 2];

    __device__ void put(int entry, unsigned pair) {
      halves[2 * entry + 1] = halves[2 * entry + 2] = pair;
    }
    __device__ unsigned operator[](int entry) const {
      return reinterpret_cast<const unsigned*>(halves)[entry + 1];
    }
  };

  Words<Shape::left_share> left;
  Words<Shape::right_share> right;  ///< Signed.
  /// The right picture's squares in the block's rows, summed from the first entry of the warp that
  /// staged them up to, but without, this one. The padding is read for keys that nothing uses.
  int squares_before[Shape::right_share * ssd_threads + largest_block];
  int squares_of_warp[ssd_threads / 32];
  /// Of the sum of squares in the block that starts here.
  alignas(16) typename Shape::Key right_keys[Shape::right_share * ssd_threads];
};

/// A thread's neighbouring entries of one picture, whose edges repeat.
template <int share>
struct Entries {
  const std::uint8_t* columns[share];
  int pixels[share][2];

  __device__ Entries(const ConstPlaneView& picture, int first_column) {
#pragma unroll
    for (int i = 0; i < share; ++i) {
      columns[i] = picture.data + clamp_index(first_column + entry(i), picture.width);
      asm("" : "+l"(columns[i]));  // Or the compiler works it out again at every step.
    }
  }

  static __device__ int entry(int i) { return threadIdx.x * share + i; }

  __device__ void load(const StepRows& rows, int stride) {
#pragma unroll
    for (int i = 0; i < share; ++i) {
      pixels[i][0] = __ldg(columns[i] + wide_product(rows.first, stride));
      pixels[i][1] = __ldg(columns[i] + wide_product(rows.second, stride));
    }
  }
};

/// A thread's part in staging: load(), store(), a barrier, and sum_up().
template <class Shape>
class Stager {
 public:
  __device__ Stager(const SsdJob& job, int x0)
      : job_(job),
        left_(job.search.left, x0 - job.radius),
        right_(job.search.right, x0 - job.radius - job.search.least - Shape::span) {}

  __device__ void load(const StepRows& rows) {
    left_.load(rows, job_.search.left.stride);
    right_.load(rows, job_.search.right.stride);
  }

  __device__ void store(const StepRows& rows, Stage<Shape>& stage) {
#pragma unroll
    for (int i = 0; i < Shape::left_share; ++i) {
      const auto [first, second] = left_.pixels[i];
      stage.left.put(left_.entry(i), first + second * (rows.sign == 0 ? 0 : 256));
    }
    int sum = 0;
#pragma unroll
    for (int i = 0; i < share; ++i) {
      const auto [first, second] = right_.pixels[i];
      stage.right.put(right_.entry(i), (first + second * 256) ^ rows.signing());
      sum += squares_[i] += first * first + rows.sign * second * second;
    }
    if (rows.sign > 0) return;

#pragma unroll
    for (int apart = 1; apart < 32; apart *= 2) {
      // In two instructions, as the shuffle tells whether there is such a lane.
      asm volatile(
          "{ .reg .s32 t; .reg .pred p; shfl.sync.up.b32 t|p, %0, %1, 0, -1; @p add.s32 %0, %0, t; "
          "}"
          : "+r"(sum)
          : "r"(apart));
    }
    if (threadIdx.x % 32 == 31) stage.squares_of_warp[threadIdx.x / 32] = sum;
#pragma unroll
    for (int i = share - 1; i >= 0; --i) stage.squares_before[right_.entry(i)] = sum -= squares_[i];
  }

  __device__ void sum_up(Stage<Shape>& stage) const {
    const int warp = threadIdx.x / 32;
    const int of_warp = stage.squares_of_warp[warp];
    typename Shape::Key keys[share];
#pragma unroll
    for (int i = 0; i < share; ++i) {
      const unsigned entry = right_.entry(i);
      const unsigned end = entry + 2 * job_.radius + 1;
      keys[i] = stage.squares_before[end] - stage.squares_before[entry] +
                (end >= (warp + 1) * 32 * share ? of_warp : 0);
      keys[i] = keys[i] * key_scale + (key_scale - 1 - entry / 8);
    }
#pragma unroll
    for (int i = 0; i < share; ++i) stage.right_keys[right_.entry(i)] = keys[i];
  }

 private:
  static constexpr int share = Shape::right_share;
  static_assert(32 * share > largest_block, "a block reaches no further than the next warp");

  const SsdJob& job_;
  Entries<Shape::left_share> left_;
  Entries<share> right_;
  int squares_[share] = {};
};

}  // namespace seamline::kernels

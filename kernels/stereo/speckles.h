// Removes small islands of disparity, with a union-find forest that all threads build together.
#pragma once

#include "kernels/stereo/stereo.h"

namespace seamline::kernels {

/// An island is pixels joined through their sides by steps of at most `range`. Run Seed, Join,
/// Count and Clear over the picture, in that order.
struct Speckles {
  PlaneView disparity;
  PlaneView confidence;  ///< May have no data.
  int range;             ///< In sixteenths of a pixel.
  int largest;           ///< The pixels of the largest island to remove.
  int* parents;          ///< One for each pixel, as is `sizes`. A parent never follows its child.
  int* sizes;

  struct Seed;
  struct Join;
  struct Count;
  struct Clear;

 protected:
  /// Seed joins pixels within each stretch of a row this long, so that trees start shallow.
  static constexpr int stretch = 16;

  [[nodiscard]] SEAMLINE_HOST_DEVICE int index(int x, int y) const {
    return y * disparity.width + x;
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::int16_t& at(int x, int y) const {
    return disparity.row<std::int16_t>(y)[x];
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool close(int one, int other) const {
    return one != no_match && other != no_match && one - other <= range && other - one <= range;
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool joins_left(int x, int y) const {
    return x > 0 && close(at(x, y), at(x - 1, y));
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool joins_above(int x, int y) const {
    return y > 0 && close(at(x, y), at(x, y - 1));
  }

  /// Shortens the path as it goes. Any ancestor will do as a parent, so the order of writes is
  /// free.
  [[nodiscard]] SEAMLINE_HOST_DEVICE int root(int node) const {
    for (int parent = load(parents[node]); parent != node;) {
      const int grandparent = load(parents[parent]);
      if (grandparent != parent) store(parents[node], grandparent);
      node = parent;
      parent = grandparent;
    }
    return node;
  }

  SEAMLINE_HOST_DEVICE void unite(int one, int other) const {
    for (;;) {
      one = root(one);
      other = root(other);
      const int later = one > other ? one : other;
      if (one == other || replace(parents[later], later, one > other ? other : one)) return;
    }
  }

#ifdef __CUDA_ARCH__
  static __device__ int load(const int& word) { return static_cast<const volatile int&>(word); }
  static __device__ void store(int& word, int value) { static_cast<volatile int&>(word) = value; }
  static __device__ void add(int& word, int value) { atomicAdd(&word, value); }
  static __device__ bool replace(int& word, int expected, int value) {
    return atomicCAS(&word, expected, value) == expected;
  }
#else
  static int load(const int& word) { return __atomic_load_n(&word, __ATOMIC_RELAXED); }
  static void store(int& word, int value) { __atomic_store_n(&word, value, __ATOMIC_RELAXED); }
  static void add(int& word, int value) { __atomic_fetch_add(&word, value, __ATOMIC_RELAXED); }
  static bool replace(int& word, int expected, int value) {
    return __sync_bool_compare_and_swap(&word, expected, value);
  }
#endif
};

struct Speckles::Seed : Speckles {
  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    int first = x;
    while (first % stretch != 0 && joins_left(first, y)) --first;
    parents[index(x, y)] = index(first, y);
    sizes[index(x, y)] = 0;
  }
};

struct Speckles::Join : Speckles {
  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    const bool left = joins_left(x, y);
    if (left && x % stretch == 0) unite(index(x, y), index(x - 1, y));
    if (!joins_above(x, y)) return;
    const bool joined_on_the_left = left && joins_above(x - 1, y) && joins_left(x, y - 1);
    if (!joined_on_the_left) unite(index(x, y), index(x, y - 1));
  }
};

struct Speckles::Count : Speckles {
  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    if (at(x, y) == no_match) return;
    // Counting stops past the limit, or all threads would queue at the background's counter.
    int& size = sizes[root(index(x, y))];
    if (load(size) <= largest) add(size, 1);
  }
};

struct Speckles::Clear : Speckles {
  SEAMLINE_HOST_DEVICE void operator()(int x, int y) const {
    if (sizes[root(index(x, y))] > largest) return;
    at(x, y) = no_match;
    if (confidence.data != nullptr) confidence.row(y)[x] = 0;
  }
};

}  // namespace seamline::kernels

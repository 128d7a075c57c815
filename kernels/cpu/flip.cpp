#include "kernels/operations/flip.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "kernels/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/flip.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Vectors of 16 bytes keep up with memory, and their shuffles are the same on every target.
HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Reverses as much of a row as whole vectors can, and returns how many bytes it wrote. `shuffle`
/// turns the last `step` bytes of a vector into the first.
int mirror_vectors([[maybe_unused]] const std::uint8_t* source,
                   [[maybe_unused]] std::uint8_t* destination, [[maybe_unused]] int row_bytes,
                   [[maybe_unused]] const std::uint8_t* shuffle, [[maybe_unused]] int step) {
  int done = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<std::uint8_t> bytes;
  const auto indices = hn::LoadU(bytes, shuffle);
  for (; done + 16 <= row_bytes; done += step) {
    const auto vector = hn::LoadU(bytes, source + row_bytes - done - 16);
    hn::StoreU(hn::TableLookupBytes(vector, indices), bytes, destination + done);
  }
#endif
  return done;
}

#if HWY_TARGET != HWY_SCALAR
/// Interleaving the upper half of a square's rows with the lower half, once for each bit of its
/// side, transposes it.
template <class Element>
int transpose_squares_of(ConstPlaneView source, PlaneView destination) {
  constexpr int side = 16 / sizeof(Element);
  const hn::Full128<Element> elements;
  const hn::Full128<std::uint8_t> bytes;
  using Square = std::array<hn::Vec<decltype(elements)>, side>;
  for (int x = 0; x + side <= source.width; x += side) {
    for (int y = 0; y + side <= source.height; y += side) {
      Square rows;
#pragma GCC unroll 16
      for (int i = 0; i < side; ++i) {
        rows[i] = hn::BitCast(elements, hn::LoadU(bytes, source.row(y + i) + x * sizeof(Element)));
      }
#pragma GCC unroll 4
      for (int bit = 1; bit < side; bit *= 2) {
        Square mixed;
#pragma GCC unroll 8
        for (int i = 0; i < side / 2; ++i) {
          mixed[2 * i] = hn::InterleaveLower(elements, rows[i], rows[i + side / 2]);
          mixed[2 * i + 1] = hn::InterleaveUpper(elements, rows[i], rows[i + side / 2]);
        }
        rows = mixed;
      }
#pragma GCC unroll 16
      for (int i = 0; i < side; ++i) {
        hn::StoreU(hn::BitCast(bytes, rows[i]), bytes,
                   destination.row(x + i) + y * sizeof(Element));
      }
    }
  }
  return side;
}
#endif

/// Transposes the whole squares of one vector a side, and returns that side in elements; 0 if
/// vectors cannot hold such elements.
int transpose_squares([[maybe_unused]] const ConstPlaneView& source,
                      [[maybe_unused]] const PlaneView& destination,
                      [[maybe_unused]] int element_size) {
#if HWY_TARGET != HWY_SCALAR
  if (element_size == 1) return transpose_squares_of<std::uint8_t>(source, destination);
  if (element_size == 2) return transpose_squares_of<std::uint16_t>(source, destination);
  if (element_size == 4) return transpose_squares_of<std::uint32_t>(source, destination);
  if (element_size == 8) return transpose_squares_of<std::uint64_t>(source, destination);
#endif
  return 0;
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(mirror_vectors);
HWY_EXPORT(transpose_squares);

namespace {

/// A tile of each picture stays in L1 while it is transposed.
constexpr int tile_side = 64;

/// Reverses the elements of rows.
class Mirror {
 public:
  /// Byte i of an element comes from byte order[i] of its source.
  Mirror(std::vector<std::uint8_t> order, int width)
      : order_(std::move(order)),
        size_(static_cast<int>(order_.size())),
        row_bytes_(width * size_),
        step_(16 / size_ * size_) {
    for (int i = 0; i < step_; ++i) shuffle_[i] = 16 - (i / size_ + 1) * size_ + order_[i % size_];
  }

  void operator()(const std::uint8_t* source, std::uint8_t* destination) const {
    int done = step_ == 0 ? 0
                          : HWY_DYNAMIC_DISPATCH(mirror_vectors)(source, destination, row_bytes_,
                                                                 shuffle_.data(), step_);
    for (; done < row_bytes_; done += size_) {
      const std::uint8_t* element = source + row_bytes_ - done - size_;
      for (int i = 0; i < size_; ++i) destination[done + i] = element[order_[i]];
    }
  }

 private:
  std::vector<std::uint8_t> order_;
  int size_;
  int row_bytes_;
  int step_;
  std::array<std::uint8_t, 16> shuffle_{};
};

void flip_rows(const FlipJob& job, const Mirror& mirror) {
  const int row_bytes = job.source.width * job.element_size;
  const auto move_row = [&](const std::uint8_t* from, std::uint8_t* to) {
    if (job.symmetry.reverse_x) {
      mirror(from, to);
    } else {
      std::memcpy(to, from, row_bytes);
    }
  };
  const ConstPlaneView source = upside_down_if(job.symmetry.reverse_y, job.source);
  if (!job.in_place()) {
    parallel_for(source.height, rows_worth_a_task(row_bytes), [&](int begin, int end) {
      for (int y = begin; y < end; ++y) move_row(source.row(y), job.destination.row(y));
    });
    return;
  }
  const PlaneView partners = upside_down_if(job.symmetry.reverse_y, job.destination);
  const int rows = job.symmetry.reverse_y ? divide_up(source.height, 2) : source.height;
  parallel_for(rows, rows_worth_a_task(row_bytes), [&](int begin, int end) {
    std::vector<std::uint8_t> held(row_bytes);
    for (int y = begin; y < end; ++y) {
      std::uint8_t* row = job.destination.row(y);
      std::memcpy(held.data(), row, row_bytes);
      if (partners.row(y) != row) move_row(partners.row(y), row);
      move_row(held.data(), partners.row(y));
    }
  });
}

/// Calls work(x, y, width, height) for each tile of an area, a row of tiles to a thread.
template <class Work>
void for_each_tile(int width, int height, const Work& work) {
  parallel_for(divide_up(height, tile_side), 1, [&](int begin, int end) {
    for (int y = begin * tile_side; y < std::min(end * tile_side, height); y += tile_side) {
      for (int x = 0; x < width; x += tile_side) {
        work(x, y, std::min(tile_side, width - x), std::min(tile_side, height - y));
      }
    }
  });
}

void transpose_tile(const ConstPlaneView source, const PlaneView destination, int size) {
  const int side = HWY_DYNAMIC_DISPATCH(transpose_squares)(source, destination, size);
  const int rows_done = side == 0 ? 0 : destination.height / side * side;
  const int columns_done = side == 0 ? 0 : destination.width / side * side;
  const auto move_rest = [&](auto bytes) {
    for (int y = 0; y < destination.height; ++y) {
      for (int x = y < rows_done ? columns_done : 0; x < destination.width; ++x) {
        std::memcpy(destination.row(y) + x * bytes, source.row(x) + y * bytes, bytes);
      }
    }
  };
  // A copy of a known size is inlined, and RGB has no vector path.
  if (size == 3) {
    move_rest(std::integral_constant<int, 3>{});
  } else {
    move_rest(size);
  }
}

void transpose(const ConstPlaneView& source, const PlaneView& destination, int size) {
  for_each_tile(destination.width, destination.height, [&](int x, int y, int width, int height) {
    transpose_tile({source.row(x) + y * size, source.stride, height, width},
                   {destination.row(y) + x * size, destination.stride, width, height}, size);
  });
}

/// Calls work(job, x, y) for each position of an area.
template <class Job, class Work>
void for_each_position(const Job& job, int width, int height, const Work& work) {
  for_each_tile(width, height, [&](int left, int top, int columns, int rows) {
    // Bytes may alias anything but a local copy, which therefore stays in registers.
    const Job local = job;
    for (int y = top; y < top + rows; ++y) {
      for (int x = left; x < left + columns; ++x) work(local, x, y);
    }
  });
}

}  // namespace

void run(const FlipJob& job, Cpu /*target*/) {
  if (!job.symmetry.transpose) {
    std::vector<std::uint8_t> order(job.element_size);
    for (int i = 0; i < job.element_size; ++i) order[i] = i;
    flip_rows(job, Mirror(std::move(order), job.source.width));
  } else if (job.in_place()) {
    for_each_position(job, job.source.width, job.source.height,
                      [](const FlipJob& local, int x, int y) { turn_cycle(local, {x, y}); });
  } else {
    transpose(upside_down_if(job.symmetry.reverse_y, job.source),
              upside_down_if(job.symmetry.reverse_x, job.destination), job.element_size);
  }
}

void run(const Flip422Job& job, Cpu /*target*/) {
  const int pairs = divide_up(job.destination.width, 2);
  const bool pairs_stay_together = !job.symmetry.transpose && job.source.width % 2 == 0;
  if (pairs_stay_together && job.storage <= Storage422::chroma_first) {
    FlipJob whole_pairs{job.source, job.destination, 4, job.symmetry};
    whole_pairs.source.width = whole_pairs.destination.width = pairs;
    using Order = std::vector<std::uint8_t>;
    const bool luma_first = job.storage == Storage422::luma_first;
    flip_rows(whole_pairs, Mirror(luma_first ? Order{2, 1, 0, 3} : Order{0, 3, 2, 1}, pairs));
    return;
  }
  for_each_position(job, pairs, job.destination.height,
                    [](const Flip422Job& local, int pair, int y) { flip_pair(local, pair, y); });
}

}  // namespace seamline::kernels
#endif

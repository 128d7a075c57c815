// Mirroring, turning and transposing.
#pragma once

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

struct Position {
  int x;
  int y;
};

/// One of the eight symmetries of a rectangle. The axes are the source's.
struct Symmetry {
  bool transpose;
  bool reverse_x;
  bool reverse_y;

  /// Where the destination's element comes from, in a source of this size.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Position source_of(Position to, int width, int height) const {
    const Position from = transpose ? Position{to.y, to.x} : to;
    return {reverse_x ? width - 1 - from.x : from.x, reverse_y ? height - 1 - from.y : from.y};
  }
};

/// The views are not empty, and are either the same or apart. The symmetry is not the identity.
struct FlipJob {
  ConstPlaneView source;
  PlaneView destination;
  int element_size;
  Symmetry symmetry;

  [[nodiscard]] bool in_place() const { return source.data == destination.data; }
};
void run(const FlipJob& job, Cpu target);
void run(const FlipJob& job, Cuda target);

/// How 4:2:2 is stored: whole, in pairs of pixels, or one plane of its chroma.
enum class Storage422 { luma_first, chroma_first, plane_8, plane_16_le, plane_16_be };

/// Flips 4:2:2 where pixels that shared their chroma part company: each new pair takes the mean of
/// its two pixels' chroma, rounded down. The views are apart, and their widths count luma samples.
struct Flip422Job {
  ConstPlaneView source;
  PlaneView destination;
  Storage422 storage;
  Symmetry symmetry;
};
void run(const Flip422Job& job, Cpu target);
void run(const Flip422Job& job, Cuda target);

/// The same rows, last first. This is how every kernel reverses y.
template <class Byte>
BasicPlaneView<Byte> upside_down_if(bool condition, const BasicPlaneView<Byte>& view) {
  if (!condition) return view;
  return {view.row(view.height - 1), -view.stride, view.width, view.height};
}

/// In place, elements trade places in cycles of up to four. This moves the whole cycle if `start`
/// is its first in reading order, so calls for all elements may run at once.
SEAMLINE_HOST_DEVICE void turn_cycle(const FlipJob& job, Position start) {
  const PlaneView& view = job.destination;
  const auto next = [&](Position at) {
    return job.symmetry.source_of(at, view.width, view.height);
  };
  const auto rank = [&](Position at) { return at.y * view.width + at.x; };
  Position at = next(start);
  while (rank(at) > rank(start)) at = next(at);
  if (rank(at) < rank(start)) return;
  for (Position from = next(at); rank(from) != rank(start); at = from, from = next(from)) {
    std::uint8_t* one = view.row(at.y) + at.x * job.element_size;
    std::uint8_t* other = view.row(from.y) + from.x * job.element_size;
    for (int i = 0; i < job.element_size; ++i) {
      const std::uint8_t held = one[i];
      one[i] = other[i];
      other[i] = held;
    }
  }
}

/// Writes what the destination's pixels 2 * pair and 2 * pair + 1 of row y hold.
SEAMLINE_HOST_DEVICE void flip_pair(const Flip422Job& job, int pair, int y) {
  const ConstPlaneView& source = job.source;
  const int second_x = 2 * pair + 1 < job.destination.width ? 2 * pair + 1 : 2 * pair;
  const Position first = job.symmetry.source_of({2 * pair, y}, source.width, source.height);
  const Position second = job.symmetry.source_of({second_x, y}, source.width, source.height);
  const bool packed = job.storage <= Storage422::chroma_first;
  const int pair_bytes = packed ? 4 : job.storage == Storage422::plane_8 ? 1 : 2;
  const std::uint8_t* a = source.row(first.y) + (first.x >> 1) * pair_bytes;
  const std::uint8_t* b = source.row(second.y) + (second.x >> 1) * pair_bytes;
  std::uint8_t* out = job.destination.row(y) + pair * pair_bytes;
  if (packed) {
    const int luma = job.storage == Storage422::luma_first ? 0 : 1;
    const std::uint8_t first_luma = a[2 * (first.x & 1) + luma];
    const std::uint8_t second_luma = b[2 * (second.x & 1) + luma];
    const std::uint8_t first_chroma = (a[1 - luma] + b[1 - luma]) >> 1;
    const std::uint8_t second_chroma = (a[3 - luma] + b[3 - luma]) >> 1;
    out[luma] = first_luma;
    out[luma + 2] = second_luma;
    out[1 - luma] = first_chroma;
    out[3 - luma] = second_chroma;
  } else if (pair_bytes == 1) {
    *out = (*a + *b) >> 1;
  } else {
    const int high = job.storage == Storage422::plane_16_le ? 1 : 0;
    const int mean = (((a[high] + b[high]) << 8) + a[1 - high] + b[1 - high]) >> 1;
    out[high] = mean >> 8;
    out[1 - high] = mean & 0xff;
  }
}

}  // namespace seamline::kernels

// Saturating addition, of plain numbers and of video.
#pragma once

#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

enum class Number { u8, s8, u16, s16, s32, f32, f64 };

/// The planes of a sum. Widths count samples, and are not 0. The destination is one of the
/// sources, or apart from them and from the mask.
struct Addends {
  ConstPlaneView first;
  ConstPlaneView second;
  PlaneView destination;
  ConstPlaneView mask;  ///< A byte for each pixel; no data if there is none.
  int channels;         ///< Samples in a pixel.
};

/// Pixels whose mask is 0 keep what the destination held.
struct AddJob {
  Addends planes;
  Number source;
  Number destination;
};
void run(const AddJob& job, Cpu target);
void run(const AddJob& job, Cuda target);

/// Where a video sample's value lies.
struct Depth {
  int bytes;      ///< 1 or 2; or 4 for a word of three 10-bit values and a 2-bit one.
  int bits;       ///< Of the value.
  int shift = 0;  ///< Bits below it.
};

struct Levels {
  Depth source;
  Depth destination;
  unsigned chroma_lanes = 0;  ///< Bit x % 4 is set where sample x of a row is chroma.
  int mask_step = 1;          ///< Mask bytes from one of the plane's pixels to the next.
  bool paired = false;        ///< Packed 4:2:2: chroma follows the mask of its pair's first pixel.

  [[nodiscard]] SEAMLINE_HOST_DEVICE int is_chroma(int x) const {
    return static_cast<int>(chroma_lanes >> (x & 3) & 1);
  }
  /// The stored sample that adds nothing.
  [[nodiscard]] SEAMLINE_HOST_DEVICE int neutral(int x) const {
    return is_chroma(x) << (source.bits + source.shift - 1);
  }
  /// Which of the `width` bytes of the mask's row decides for sample x, a part of `pixel`.
  [[nodiscard]] SEAMLINE_HOST_DEVICE int mask_column(int x, int pixel, int width) const {
    const int column = (pixel * mask_step) & ~(paired ? is_chroma(x) : 0);
    return column < width ? column : width - 1;
  }
};

/// Chroma adds around its midpoint. A source with no data adds nothing, and neither does the second
/// where the mask is 0.
struct VideoAddJob {
  Addends planes;
  Levels levels;
};
void run(const VideoAddJob& job, Cpu target);
void run(const VideoAddJob& job, Cuda target);

/// Sample x of a row that may start at any address.
template <class Sample>
SEAMLINE_HOST_DEVICE Sample load_sample(const std::uint8_t* row, std::ptrdiff_t x) {
  Sample sample;
  std::memcpy(&sample, row + x * sizeof sample, sizeof sample);
  return sample;
}

template <class Sample>
SEAMLINE_HOST_DEVICE void store_sample(Sample sample, std::uint8_t* row, std::ptrdiff_t x) {
  std::memcpy(row + x * sizeof sample, &sample, sizeof sample);
}

template <class Destination, class Source>
SEAMLINE_HOST_DEVICE Destination saturating_sum(Source first, Source second) {
  if constexpr (std::is_floating_point_v<Source>) {
    return static_cast<Destination>(first) + static_cast<Destination>(second);
  } else {
    using Wide = std::conditional_t<sizeof(Source) < 4, std::int32_t, std::int64_t>;
    Wide sum = Wide{first} + Wide{second};
    if constexpr (std::is_integral_v<Destination>) {
      constexpr Wide least{std::numeric_limits<Destination>::min()};
      constexpr Wide most{std::numeric_limits<Destination>::max()};
      sum = sum < least ? least : sum > most ? most : sum;
    }
    return static_cast<Destination>(sum);
  }
}

/// Sample x of a row of video.
template <class Destination, class Source>
SEAMLINE_HOST_DEVICE Destination video_sum(Source first, Source second, int x,
                                           const Levels& levels) {
  if constexpr (sizeof(Source) == 4) {
    std::uint32_t word = 0;
    for (int bit = 0; bit < 32; bit += 10) {
      const std::uint32_t most = bit < 30 ? 0x3ff : 3;
      const std::uint32_t sum = (first >> bit & most) + (second >> bit & most);
      word |= (sum < most ? sum : most) << bit;
    }
    return word;
  } else {
    // Saying that bytes have no shift lets the compiler keep to narrow lanes.
    const Depth from = sizeof(Source) == 1 ? Depth{1, 8} : levels.source;
    const Depth to = sizeof(Destination) == 1 ? Depth{1, 8} : levels.destination;
    const int most = (1 << to.bits) - 1;
    const int centring = (1 << (to.bits - 1)) - (1 << from.bits);
    const int sum = (first >> from.shift) + (second >> from.shift) + levels.is_chroma(x) * centring;
    return static_cast<Destination>((sum < 0 ? 0 : sum > most ? most : sum) << to.shift);
  }
}

/// Calls work(Source{}, Destination{}) with the job's types.
template <class Work>
void with_types(const AddJob& job, const Work& work) {
  const auto with_type = [](Number number, const auto& call) {
    switch (number) {
      case Number::u8: return call(std::uint8_t{});
      case Number::s8: return call(std::int8_t{});
      case Number::u16: return call(std::uint16_t{});
      case Number::s16: return call(std::int16_t{});
      case Number::s32: return call(std::int32_t{});
      case Number::f32: return call(float{});
      case Number::f64: return call(double{});
    }
  };
  with_type(job.source, [&]<class Source>(Source source) {
    with_type(job.destination, [&]<class Destination>(Destination destination) {
      if constexpr (sizeof(Destination) >= sizeof(Source) &&
                    (std::is_integral_v<Source> || std::is_floating_point_v<Destination>)) {
        work(source, destination);
      }
    });
  });
}

template <class Work>
void with_types(const Levels& levels, const Work& work) {
  if (levels.source.bytes == 4) return work(std::uint32_t{}, std::uint32_t{});
  if (levels.source.bytes == 2) return work(std::uint16_t{}, std::uint16_t{});
  if (levels.destination.bytes == 2) return work(std::uint8_t{}, std::uint16_t{});
  work(std::uint8_t{}, std::uint8_t{});
}

}  // namespace seamline::kernels

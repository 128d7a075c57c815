// Sums, counts and extremes of a plane, in one pass.
#pragma once

#include <algorithm>

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

inline constexpr int max_channels = 4;

/// What the elements hold. None is longer than a 32-bit word.
enum class Content { bytes, halfwords, colours, rgba210 };

struct Reading {
  Content content;
  int channels;
  int shift = 0;                 ///< Bits below a halfword's value, or below the three colours.
  bool big_endian = false;       ///< Of halfwords.
  std::uint32_t alpha_mask = 0;  ///< Of colours; 0 if all are solid.
  /// An element is left out if these bits of its word hold that value. None is without any bits.
  std::uint32_t ignored_bits = 0;
  std::uint32_t ignored_value = 0;

  [[nodiscard]] SEAMLINE_HOST_DEVICE int element_size() const {
    return content == Content::halfwords ? 2 * channels : channels;
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool is_solid(std::uint32_t word) const {
    return ((word & alpha_mask) | static_cast<std::uint32_t>(alpha_mask == 0)) != 0;
  }
};

/// What some elements add up to. It is plain data, so that it can live in shared memory.
template <class Sum>
struct BasicTotals {
  std::uint64_t sum;
  Sum solid_sum;
  Sum solid_count;
  Sum count;  ///< Until conclude(), of the elements that were left out.
  Sum channel_sum[max_channels];
  std::uint32_t least[max_channels];
  std::uint32_t most[max_channels];

  SEAMLINE_HOST_DEVICE static BasicTotals of_nothing() {
    return {0, 0, 0, 0, {}, {~0U, ~0U, ~0U, ~0U}, {}};
  }

  SEAMLINE_HOST_DEVICE void take(int channel, Sum total, std::uint32_t low, std::uint32_t high) {
    channel_sum[channel] += total;
    least[channel] = low < least[channel] ? low : least[channel];
    most[channel] = high > most[channel] ? high : most[channel];
  }

  template <class Other>
  SEAMLINE_HOST_DEVICE void merge(const BasicTotals<Other>& other) {
    sum += other.sum;
    solid_sum += other.solid_sum;
    solid_count += other.solid_count;
    count += other.count;
    for (int c = 0; c < max_channels; ++c) {
      take(c, other.channel_sum[c], other.least[c], other.most[c]);
    }
  }
};

using Totals = BasicTotals<std::uint64_t>;
/// Holds up to 65536 elements: a row, or one GPU thread's share.
using Tally = BasicTotals<std::uint32_t>;

/// With CUDA, `work` holds reduce_work_size() bytes, and it and `result` are in device memory.
struct ReduceJob {
  ConstPlaneView source;
  Reading reading;
  void* work;
  Totals* result;
};
void run(const ReduceJob& job, Cpu target);
void run(const ReduceJob& job, Cuda target);

/// The parts that a plane is split into at most, each with Totals of its own in the work memory.
inline int most_reduce_parts(int width, int height) {
  const std::int64_t elements = std::int64_t{width} * height;
  return static_cast<int>(std::clamp<std::int64_t>(elements / 4096, 1, 1024));
}

inline std::size_t reduce_work_size(int width, int height) {
  return most_reduce_parts(width, height) * sizeof(Totals);
}

/// floor(sum / 3), for the sum of three colours of up to 10 bits.
SEAMLINE_HOST_DEVICE std::uint32_t third_of(std::uint32_t sum) { return sum * 21846 >> 16; }

/// Counts an element, which is the low end of a little-endian word.
template <Content content>
SEAMLINE_HOST_DEVICE void tally_element(Tally& tally, std::uint32_t word, int channels,
                                        const Reading& reading) {
  std::uint32_t values[max_channels] = {};
  for (int c = 0; c < (content == Content::halfwords ? 2 : max_channels); ++c) {
    std::uint32_t value = 0;
    if constexpr (content == Content::halfwords) {
      value = word >> 16 * c & 0xffff;
      value = (reading.big_endian ? (value >> 8 | value << 8) & 0xffff : value) >> reading.shift;
    } else if constexpr (content == Content::rgba210) {
      const std::uint32_t field = word >> 10 * c & 0x3ff;
      value = c == 3 ? word >> 31 : field < 0x200 ? field : 0;
    } else {
      value = word >> 8 * c & 0xff;
    }
    if (c < channels) tally.take(c, value, value, value);
    values[c] = value;
  }
  if constexpr (content == Content::rgba210) {
    tally.sum += word;
    tally.solid_sum += values[3] * third_of(values[0] + values[1] + values[2]);
    tally.solid_count += values[3];
  } else if constexpr (content == Content::colours) {
    const std::uint32_t solid = reading.is_solid(word) ? 1 : 0;
    const std::uint32_t outer = reading.shift == 0 ? values[0] : values[3];
    tally.solid_sum += solid * third_of(outer + values[1] + values[2]);
    tally.solid_count += solid;
  }
}

/// The same, unless the reading leaves it out.
template <Content content>
SEAMLINE_HOST_DEVICE void tally_unless_ignored(Tally& tally, std::uint32_t word, int channels,
                                               const Reading& reading) {
  if ((word & reading.ignored_bits) == reading.ignored_value) {
    ++tally.count;
  } else {
    tally_element<content>(tally, word, channels, reading);
  }
}

/// Completes the totals of a whole plane with what follows from its channels.
SEAMLINE_HOST_DEVICE void conclude(Totals& totals, const ReduceJob& job) {
  totals.count = static_cast<std::uint64_t>(job.source.width) * job.source.height - totals.count;
  for (int c = 0; c < max_channels; ++c) {
    if (c >= job.reading.channels || totals.count == 0) {
      totals.channel_sum[c] = totals.least[c] = totals.most[c] = 0;
    }
    if (job.reading.content == Content::colours) totals.sum += totals.channel_sum[c] << 8 * c;
  }
  if (job.reading.content == Content::bytes || job.reading.content == Content::halfwords) {
    totals.sum = totals.solid_sum = totals.channel_sum[0];
    totals.solid_count = totals.count;
  }
}

}  // namespace seamline::kernels

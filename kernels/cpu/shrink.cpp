// Rows are added first, in a loop that is vectorised; that leaves a fraction of the work.
#include "kernels/warp/shrink.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/shrink.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {

/// The two sizes are 0 where they are known only as it runs. With them, the loop across the boxes
/// is vectorised too.
template <class Channel, class Sum, int fixed_width = 0, int fixed_channels = 0>
void shrink_rows(const Shrinking& plane, int begin, int end) {
  const auto [source, destination, any_width, box_height, any_channels, bytes] = plane;
  const int box_width = fixed_width > 0 ? fixed_width : any_width;
  const int channels = fixed_channels > 0 ? fixed_channels : any_channels;
  const int filled = source.width * channels;
  std::vector<Sum> columns(static_cast<std::size_t>(destination.width) * box_width * channels);
  Sum* const sums = columns.data();
  const float share = 1.0F / (box_width * box_height);
  for (int y = begin; y < end; ++y) {
    std::ranges::fill(columns, 0);
    for (int j = 0; j < box_height; ++j) {
      const std::uint8_t* row = source.row(std::min(y * box_height + j, source.height - 1));
      // A part of a frame has rows too short for the processor to foresee.
      const std::uint8_t* later = source.row(std::min((y + 1) * box_height + j, source.height - 1));
      for (int i = 0; i < filled * bytes; i += 64) __builtin_prefetch(later + i);
      for (int i = 0; i < filled; ++i) {
        Channel value = 0;  // The source need not be aligned.
        std::memcpy(&value, row + i * sizeof value, sizeof value);
        sums[i] += value;
      }
    }
    for (std::size_t i = filled; i < columns.size(); ++i) sums[i] = sums[i - channels];
    auto* __restrict const row = destination.row<Channel>(y);
    for (int x = 0; x < destination.width; ++x) {
      for (int c = 0; c < channels; ++c) {
        Sum sum = box_width * box_height / 2;
        for (int i = 0; i < box_width; ++i) sum += sums[(x * box_width + i) * channels + c];
        row[x * channels + c] = static_cast<Channel>(static_cast<int>((sum + 0.25F) * share));
      }
    }
  }
}

/// The pyramid's boxes in planes of luma and chroma have loops of their own.
auto shrinker_for(const Shrinking& plane) {
  using Byte = std::uint8_t;
  using Word = std::uint16_t;
  if (plane.channel_bytes == 2) return &shrink_rows<Word, std::int32_t>;
  if (plane.box_width * plane.box_height > 256) return &shrink_rows<Byte, std::int32_t>;
  const auto for_width = [&]<int width>(std::integral_constant<int, width>) {
    return plane.channels == 1   ? &shrink_rows<Byte, Word, width, 1>
           : plane.channels == 2 ? &shrink_rows<Byte, Word, width, 2>
                                 : &shrink_rows<Byte, Word>;
  };
  switch (plane.box_width) {
    case 2: return for_width(std::integral_constant<int, 2>{});
    case 3: return for_width(std::integral_constant<int, 3>{});
    case 4: return for_width(std::integral_constant<int, 4>{});
    case 6: return for_width(std::integral_constant<int, 6>{});
    default: return &shrink_rows<Byte, Word>;
  }
}

void shrink(const Shrinking& plane, int begin, int end) { shrinker_for(plane)(plane, begin, end); }

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(shrink);

void run(const ShrinkJob& job, Cpu /*target*/) {
  for (const Shrinking& plane : job.planes) {
    parallel_for(plane.destination.height, 16,
                 [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(shrink)(plane, begin, end); });
  }
}

}  // namespace seamline::kernels
#endif

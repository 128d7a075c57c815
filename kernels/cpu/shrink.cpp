// Rows are added first, in a loop that is vectorised; that leaves a fraction of the work.
#include "kernels/warp/shrink.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/threads.h"

namespace seamline::kernels {
namespace {

template <class Channel>
void shrink_rows(const Shrinking& plane, int begin, int end) {
  const auto [source, destination, box_width, box_height, channels, bytes] = plane;
  const int filled = source.width * channels;
  std::vector<std::int32_t> sums(static_cast<std::size_t>(destination.width) * box_width *
                                 channels);
  const float share = 1.0F / (box_width * box_height);
  for (int y = begin; y < end; ++y) {
    std::ranges::fill(sums, 0);
    for (int j = 0; j < box_height; ++j) {
      const std::uint8_t* row = source.row(std::min(y * box_height + j, source.height - 1));
      for (int i = 0; i < filled; ++i) {
        Channel value = 0;  // The source need not be aligned.
        std::memcpy(&value, row + i * sizeof value, sizeof value);
        sums[i] += value;
      }
    }
    for (std::size_t i = filled; i < sums.size(); ++i) sums[i] = sums[i - channels];
    auto* row = destination.row<Channel>(y);
    for (int x = 0; x < destination.width; ++x) {
      for (int c = 0; c < channels; ++c) {
        std::int32_t sum = box_width * box_height / 2;
        for (int i = 0; i < box_width; ++i) sum += sums[(x * box_width + i) * channels + c];
        row[x * channels + c] = static_cast<Channel>((sum + 0.25F) * share);
      }
    }
  }
}

}  // namespace

void run(const ShrinkJob& job, Cpu /*target*/) {
  for (const Shrinking& plane : job.planes) {
    parallel_for(plane.destination.height, 16, [&](int begin, int end) {
      plane.channel_bytes == 1 ? shrink_rows<std::uint8_t>(plane, begin, end)
                               : shrink_rows<std::uint16_t>(plane, begin, end);
    });
  }
}

}  // namespace seamline::kernels

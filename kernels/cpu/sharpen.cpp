#include "kernels/warp/sharpen.h"

#include "kernels/cpu/threads.h"

namespace seamline::kernels {
namespace {

template <class Channel>
void sharpen_row(const Sharpening& plane, int y) {
  const int step = plane.channels;
  const int end = plane.source.width * step;
  for (int i = 0; i < lesser(2 * step, end); ++i) {
    plane.write<Channel>(i, y);
    plane.write<Channel>(end - 1 - i, y);
  }
  const auto row = [&](int away) { return plane.row<Channel>(y + away); };
  const Channel *top = row(-2), *above = row(-1), *own = row(0), *below = row(1), *bottom = row(2);
  auto* __restrict out = plane.destination.row<Channel>(y);
  for (int i = 2 * step; i < end - 2 * step; ++i) {
    out[i] = sharpened<Channel>(own[i], own[i - step] + own[i + step] + above[i] + below[i],
                                own[i - 2 * step] + own[i + 2 * step] + top[i] + bottom[i]);
  }
}

}  // namespace

void run(const SharpenJob& job, Cpu /*target*/) {
  for (const Sharpening& plane : job.planes) {
    parallel_for(plane.source.height, 32, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        plane.channel_bytes == 1 ? sharpen_row<std::uint8_t>(plane, y)
                                 : sharpen_row<std::uint16_t>(plane, y);
      }
    });
  }
}

}  // namespace seamline::kernels

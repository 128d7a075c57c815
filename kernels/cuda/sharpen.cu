// A thread takes four channels of a row: for a plane of bytes, a word. Bound by the L1 cache.
#include "kernels/warp/sharpen.h"

#include "kernels/cuda/chain.cuh"
#include "kernels/warp/source.h"

namespace seamline::kernels {
namespace {

constexpr int block_width = 32;
constexpr int block_height = 8;

struct Batch {
  Sharpening planes[max_sources];
};

/// Of a plane with one byte for each pixel, away from the ends of the row.
__device__ __forceinline__ void sharpen_word(const Sharpening& plane, int word, int y) {
  const auto at = [&](int i, int j) { return __ldg(plane.row<std::uint32_t>(y + j) + word + i); };
  const std::uint32_t left = at(-1, 0), own = at(0, 0), right = at(1, 0);
  const std::uint32_t near[] = {__byte_perm(left, own, 0x6543), __byte_perm(own, right, 0x4321),
                                at(0, -1), at(0, 1)};
  const std::uint32_t far[] = {__byte_perm(left, own, 0x5432), __byte_perm(own, right, 0x5432),
                               at(0, -2), at(0, 2)};
  std::uint32_t result = 0;
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8) {
    const auto sum = [&](const std::uint32_t(&words)[4]) {
      unsigned total = 0;
#pragma unroll
      for (const std::uint32_t each : words) total = __dp4a(each, 1U << shift, total);
      return static_cast<int>(total);
    };
    result |= std::uint32_t{sharpened<std::uint8_t>(own >> shift & 255, sum(near), sum(far))}
              << shift;
  }
  plane.destination.row<std::uint32_t>(y)[word] = result;
}

__global__ void __launch_bounds__(block_width* block_height)
    sharpen(const __grid_constant__ Batch batch) {
  wait_for_last_kernel();
  const Sharpening& plane = batch.planes[blockIdx.z];
  const int first = 4 * (blockIdx.x * block_width + threadIdx.x);
  const int y = blockIdx.y * block_height + threadIdx.y;
  const int end = plane.source.width * plane.channels;
  if (y >= plane.source.height) return;
  if (plane.channels * plane.channel_bytes == 1 && first > 0 && first + 8 <= end)
    return sharpen_word(plane, first / 4, y);
  for (int i = first; i < lesser(first + 4, end); ++i)
    plane.channel_bytes == 1 ? plane.write<std::uint8_t>(i, y) : plane.write<std::uint16_t>(i, y);
}

}  // namespace

void run(const SharpenJob& job, Cuda target) {
  if (job.planes.empty()) return;
  Batch batch{};
  dim3 grid(0, 0, job.planes.size());
  for (unsigned i = 0; i < grid.z; ++i) {
    const Sharpening& plane = batch.planes[i] = job.planes[i];
    grid.x =
        greater<unsigned>(grid.x, divide_up(plane.source.width * plane.channels, 4 * block_width));
    grid.y = greater<unsigned>(grid.y, divide_up(plane.source.height, block_height));
  }
  launch_chained("sharpen the shrunk frames", sharpen, grid, dim3(block_width, block_height),
                 target.stream, batch);
}

}  // namespace seamline::kernels

// A block adds up the rows of a run of boxes, a word for each thread, and then each thread adds
// across one box. Bound by memory.
#include "kernels/warp/shrink.h"

#include "kernels/cuda/chain.cuh"
#include "kernels/geometry/vector.h"

namespace seamline::kernels {
namespace {

constexpr int threads = 128;
constexpr int run_bytes = 16 * threads;

constexpr int planes_per_launch = 48;

struct Batch {
  Shrinking planes[planes_per_launch];
  int boxes[planes_per_launch];  ///< For each block.
};
static_assert(sizeof(Batch) <= 4096, "the most that every GPU takes as a kernel's arguments");

/// The sums of a word's channels down the box. Those of bytes fit 16 bits, so two go in one
/// addition.
template <class Channel>
struct alignas(16) WordSums {
  using Sum = std::conditional_t<sizeof(Channel) == 1, std::uint16_t, std::uint32_t>;
  static_assert(largest_shrink * 255 < 65536);

  std::uint32_t parts[8];

  __device__ void add(const uint4& word) {
    const std::uint32_t quarters[] = {word.x, word.y, word.z, word.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      parts[2 * i] += __byte_perm(quarters[i], 0, sizeof(Channel) == 1 ? 0x4140 : 0x4410);
      parts[2 * i + 1] += __byte_perm(quarters[i], 0, sizeof(Channel) == 1 ? 0x4342 : 0x4432);
    }
  }
};

/// Of the 16 bytes, only `count` may be read.
__device__ __noinline__ uint4 load_ragged(const std::uint8_t* bytes, int count) {
  std::uint32_t words[4] = {};
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    if (i < count) words[i / 4] |= bytes[i] << 8 * (i % 4);
  }
  return {words[0], words[1], words[2], words[3]};
}

/// `fixed_side` is that of a square box, or 0 where it is known only as it runs.
template <class Channel, int fixed_side>
__device__ __forceinline__ void shrink_run(const Shrinking& job, int boxes, uint4* shared) {
  const int box_width = fixed_side > 0 ? fixed_side : job.box_width;
  const int box_height = fixed_side > 0 ? fixed_side : job.box_height;
  const ConstPlaneView& source = job.source;
  const int shift = job.channels / 2;
  const int left = blockIdx.x * boxes;
  const int start = (left * box_width << shift) * sizeof(Channel) / 16 * 16;
  const int mine = start + threadIdx.x * 16;
  const int remaining = (source.width << shift) * sizeof(Channel) - mine;
  const auto row = [&](int j) {
    return source.row(lesser<int>(blockIdx.y * box_height + j, source.height - 1)) + mine;
  };

  WordSums<Channel> column{};
  if (remaining >= 16 &&
      (reinterpret_cast<std::uintptr_t>(source.data) | source.stride) % 16 == 0) {
#pragma unroll 4
    for (int j = 0; j < box_height; ++j) column.add(__ldg(reinterpret_cast<const uint4*>(row(j))));
  } else if (remaining > 0) {
#pragma unroll 1
    for (int j = 0; j < box_height; ++j) column.add(load_ragged(row(j), remaining));
  }
  reinterpret_cast<WordSums<Channel>*>(shared)[threadIdx.x] = column;
  __syncthreads();

  const auto* sums =
      reinterpret_cast<const typename WordSums<Channel>::Sum*>(shared) - start / sizeof(Channel);
  const float share = 1.0F / (box_width * box_height);
  const int end = lesser(left + boxes, job.destination.width) << shift;
  Channel* const results = job.destination.row<Channel>(blockIdx.y);
#pragma unroll 2
  for (int k = (left << shift) + threadIdx.x; k < end; k += threads) {
    const int channel = k & (job.channels - 1);
    const int first = (k - channel) * box_width + channel;
    const int last = ((source.width - 1) << shift) + channel;
    unsigned sum = box_width * box_height / 2;
#pragma unroll 4
    for (int i = 0; i < box_width; ++i) sum += sums[lesser(first + (i << shift), last)];
    results[k] = fixed_side > 0 ? sum / (box_width * box_height)
                                : static_cast<unsigned>((sum + 0.25F) * share);
  }
}

__global__ void __launch_bounds__(threads) shrink(const __grid_constant__ Batch batch) {
  __shared__ uint4 sums[2 * threads];
  wait_for_last_kernel();
  const Shrinking& plane = batch.planes[blockIdx.z];
  const int boxes = batch.boxes[blockIdx.z];
  if (static_cast<int>(blockIdx.x) * boxes >= plane.destination.width ||
      static_cast<int>(blockIdx.y) >= plane.destination.height) {
    return;
  }
  if (plane.channel_bytes == 2) return shrink_run<std::uint16_t, 0>(plane, boxes, sums);
  switch (plane.box_width == plane.box_height ? plane.box_width : 0) {
    case 2: return shrink_run<std::uint8_t, 2>(plane, boxes, sums);
    case 3: return shrink_run<std::uint8_t, 3>(plane, boxes, sums);
    case 4: return shrink_run<std::uint8_t, 4>(plane, boxes, sums);
    default: return shrink_run<std::uint8_t, 0>(plane, boxes, sums);
  }
}

}  // namespace

void run(const ShrinkJob& job, Cuda target) {
  for (std::size_t first = 0; first < job.planes.size(); first += planes_per_launch) {
    Batch batch{};
    dim3 grid(0, 0, lesser<std::size_t>(job.planes.size() - first, planes_per_launch));
    for (unsigned i = 0; i < grid.z; ++i) {
      const Shrinking& plane = batch.planes[i] = job.planes[first + i];
      // A run may start up to a word into what the block reads.
      batch.boxes[i] = (run_bytes - 16) / (plane.box_width * plane.channels * plane.channel_bytes);
      grid.x = greater<unsigned>(grid.x, divide_up(plane.destination.width, batch.boxes[i]));
      grid.y = greater<unsigned>(grid.y, plane.destination.height);
    }
    launch_chained("shrink the frames", shrink, grid, threads, target.stream, batch);
  }
}

}  // namespace seamline::kernels

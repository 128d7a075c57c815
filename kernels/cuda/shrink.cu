// A block adds up the rows of a run of boxes, a word for each thread, and then each thread adds
// across one box. Bound by memory.
#include "kernels/warp/shrink.h"

#include "kernels/cuda/check.cuh"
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

/// `sums` is padded, so that the threads' stores fall in different banks.
template <class Channel>
__device__ __forceinline__ void shrink_run(const Shrinking& job, int boxes, int* sums) {
  constexpr int per_word = 16 / sizeof(Channel);
  const bool aligned =
      (reinterpret_cast<std::uintptr_t>(job.source.data) | job.source.stride) % 16 == 0;
  const ConstPlaneView& source = job.source;
  const int first = blockIdx.x * boxes * job.box_width * job.channels;
  const int start = first / per_word * per_word;
  const int filled = source.width * job.channels;

  const int mine = start + threadIdx.x * per_word;
  int column[per_word] = {};
#pragma unroll 4
  for (int j = 0; j < job.box_height; ++j) {
    const int y = lesser<int>(blockIdx.y * job.box_height + j, source.height - 1);
    const Channel* row = source.row<const Channel>(y) + mine;
    if (aligned && mine + per_word <= filled) {
      const uint4 word = __ldg(reinterpret_cast<const uint4*>(row));
#pragma unroll
      for (int i = 0; i < per_word; ++i) column[i] += reinterpret_cast<const Channel*>(&word)[i];
    } else {
#pragma unroll
      for (int i = 0; i < per_word; ++i) {
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(row + i);
        if (mine + i < filled)
          column[i] += sizeof(Channel) == 1 ? bytes[0] : bytes[0] | bytes[1] << 8;
      }
    }
  }
#pragma unroll
  for (int i = 0; i < per_word; ++i) sums[threadIdx.x * (per_word + 1) + i] = column[i];
  __syncthreads();

  const float share = 1.0F / (job.box_width * job.box_height);
  const int left = blockIdx.x * boxes;
  const int count = lesser(boxes, job.destination.width - left) * job.channels;
  const int shift = job.channels / 2;
  for (int k = threadIdx.x; k < count; k += threads) {
    int sum = job.box_width * job.box_height / 2;
    for (int i = 0; i < job.box_width; ++i) {
      const int x = lesser((left + (k >> shift)) * job.box_width + i, source.width - 1);
      const int index = (x << shift) + (k & (job.channels - 1)) - start;
      sum += sums[index + index / per_word];
    }
    job.destination.row<Channel>(blockIdx.y)[left * job.channels + k] = (sum + 0.25F) * share;
  }
}

__global__ void __launch_bounds__(threads) shrink(const __grid_constant__ Batch batch) {
  __shared__ int sums[threads * (16 + 1)];
  const Shrinking& plane = batch.planes[blockIdx.z];
  const int boxes = batch.boxes[blockIdx.z];
  if (static_cast<int>(blockIdx.x) * boxes >= plane.destination.width ||
      static_cast<int>(blockIdx.y) >= plane.destination.height) {
    return;
  }
  plane.channel_bytes == 1 ? shrink_run<std::uint8_t>(plane, boxes, sums)
                           : shrink_run<std::uint16_t>(plane, boxes, sums);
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
    shrink<<<grid, threads, 0, target.stream>>>(batch);
    check_launch("shrink the frames");
  }
}

}  // namespace seamline::kernels

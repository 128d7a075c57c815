// A warp takes 2 KiB of a row at a time, with all its loads in flight at once, and each thread
// keeps its own tally until the plane is done. Blocks leave their totals in the work memory, and
// one more block adds those up. Bound by memory: a word costs about 14 instructions.
#include "kernels/operations/reduce.h"

#include "kernels/cuda/alignment.cuh"
#include "kernels/cuda/check.cuh"

namespace seamline::kernels {
namespace {

constexpr int block_threads = 512;
constexpr int blocks_per_multiprocessor = 2;
constexpr int chunks_in_flight = 4;
constexpr int block_warps = block_threads / 32;
constexpr int chunk_bytes = sizeof(uint4);
constexpr int segment_chunks = 32 * chunks_in_flight;
constexpr int segment_bytes = segment_chunks * chunk_bytes;
/// With fewer, a thread's share of the largest plane would overflow its Tally.
constexpr int fewest_blocks = 65536 / block_threads;
constexpr unsigned whole_warp = ~0U;

#if __CUDA_ARCH__ >= 800
__device__ unsigned warp_least(unsigned value) { return __reduce_min_sync(whole_warp, value); }

// In pieces of 22 bits, which 32 threads cannot overflow.
__device__ std::uint64_t warp_sum(std::uint64_t value) {
  std::uint64_t sum = 0;
  for (int bit = 0; bit < 64; bit += 22) {
    const auto piece = static_cast<unsigned>(value >> bit) & 0x3fffff;
    sum += std::uint64_t{__reduce_add_sync(whole_warp, piece)} << bit;
  }
  return sum;
}
#else
__device__ unsigned warp_least(unsigned value) {
  for (int step = 16; step > 0; step /= 2) {
    value = min(value, __shfl_xor_sync(whole_warp, value, step));
  }
  return value;
}

__device__ std::uint64_t warp_sum(std::uint64_t value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(whole_warp, value, step);
  return value;
}
#endif

__device__ __forceinline__ void merge_warp(Totals& totals) {
  totals.sum = warp_sum(totals.sum);
  totals.solid_sum = warp_sum(totals.solid_sum);
  totals.solid_count = warp_sum(totals.solid_count);
  totals.count = warp_sum(totals.count);
  for (int c = 0; c < max_channels; ++c) {
    totals.channel_sum[c] = warp_sum(totals.channel_sum[c]);
    totals.least[c] = warp_least(totals.least[c]);
    totals.most[c] = ~warp_least(~totals.most[c]);
  }
}

/// Leaves the block's totals with its first warp.
__device__ __forceinline__ void merge_block(Totals& totals) {
  __shared__ Totals of_warp[block_warps];
  merge_warp(totals);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = totals;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  totals = threadIdx.x < block_warps ? of_warp[threadIdx.x] : Totals::of_nothing();
  merge_warp(totals);
}

/// A thread's tally. Whole words go into it lane by lane, however many elements they hold, and
/// extremes are kept two to a register. Where some are left out, elements go in one by one.
template <Content content, bool ignoring>
class WordTally {
 public:
  __device__ explicit WordTally(const Reading& reading) : reading_(reading) {}

  __device__ void take_element(const std::uint8_t* element) {
    std::uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (i < reading_.element_size()) word |= std::uint32_t{element[i]} << 8 * i;
    }
    if constexpr (ignoring) {
      tally_unless_ignored<content>(tally_, word, reading_.channels, reading_);
    } else {
      tally_element<content>(tally_, word, reading_.channels, reading_);
    }
  }

  __device__ void take_words(std::uint32_t first, std::uint32_t second) {
    if constexpr (ignoring) {
      for (int bit = 0; bit < 32; bit += 8 * reading_.element_size()) {
        tally_unless_ignored<content>(tally_, first >> bit, reading_.channels, reading_);
        tally_unless_ignored<content>(tally_, second >> bit, reading_.channels, reading_);
      }
    } else if constexpr (content == Content::rgba210) {
      const uint2 one = sum_fields(first);
      const uint2 other = sum_fields(second);
      take_extremes(0, one.x, other.x);
      take_extremes(1, one.y, other.y);
    } else if constexpr (content == Content::halfwords) {
      take_extremes(0, sum_halfwords(first), sum_halfwords(second));
    } else {
      sum_bytes(first);
      sum_bytes(second);
      take_extremes(0, __byte_perm(first, 0, 0x4140), __byte_perm(second, 0, 0x4140));
      take_extremes(1, __byte_perm(first, 0, 0x4342), __byte_perm(second, 0, 0x4342));
    }
  }

  /// Folds the lanes into channels.
  __device__ Totals totals() {
    for (int lane = 0; lane < max_channels; ++lane) {
      const int bit = lane % 2 * 16;
      tally_.take(lane, 0, least_[lane / 2] >> bit & 0xffff, most_[lane / 2] >> bit & 0xffff);
    }
    Totals totals = Totals::of_nothing();
    totals.merge(tally_);
    const auto fold = [&](int into, int lane) {
      totals.take(into, totals.channel_sum[lane], totals.least[lane], totals.most[lane]);
    };
    if (content == Content::bytes && reading_.channels <= 2) {
      fold(0, 2);
      fold(1, 3);
    }
    if (reading_.channels == 1) fold(0, 1);
    return totals;
  }

 private:
  __device__ void take_extremes(int half, std::uint32_t first, std::uint32_t second) {
    least_[half] = __vimin3_u16x2(least_[half], first, second);
    most_[half] = __vimax3_u16x2(most_[half], first, second);
  }

  /// Returns the word's two values.
  __device__ std::uint32_t sum_halfwords(std::uint32_t word) {
    word = __byte_perm(word, 0, reading_.big_endian ? 0x2301 : 0x3210);
    word = word >> reading_.shift & (0xffffU >> reading_.shift) * 0x10001U;
    tally_.channel_sum[0] += word & 0xffff;
    tally_.channel_sum[1] += word >> 16;
    return word;
  }

  /// Returns an RGBA210 word's four values, two to a register.
  __device__ uint2 sum_fields(std::uint32_t word) {
    const std::uint32_t signs = word & 0x20080200;
    const std::uint32_t clamped = word & ~(2 * signs - (signs >> 9));
    const std::uint32_t red = clamped & 0x3ff;
    const std::uint32_t green = clamped >> 10 & 0x3ff;
    const std::uint32_t blue = clamped >> 20 & 0x3ff;
    const std::uint32_t solid = word >> 31;
    const std::uint32_t values[] = {red, green, blue, solid};
    for (int lane = 0; lane < max_channels; ++lane) tally_.channel_sum[lane] += values[lane];
    tally_.sum += word;
    tally_.solid_sum += solid * third_of(red + green + blue);
    tally_.solid_count += solid;
    return {red + 0x10000 * green, blue + 0x10000 * solid};
  }

  __device__ void sum_bytes(std::uint32_t word) {
    for (int lane = 0; lane < max_channels; ++lane) {
      tally_.channel_sum[lane] = __dp4a(word, 1U << 8 * lane, tally_.channel_sum[lane]);
    }
    if constexpr (content == Content::colours) {
      const bool solid = reading_.is_solid(word);
      tally_.solid_sum += third_of(__dp4a(solid ? word : 0, 0x010101U << reading_.shift, 0U));
      tally_.solid_count += solid;
    }
  }

  const Reading reading_;
  Tally tally_ = Tally::of_nothing();
  std::uint32_t least_[2] = {~0U, ~0U};
  std::uint32_t most_[2] = {};
};

/// `in_chunks` says that aligned chunks hold whole elements, in every row.
template <Content content, bool ignoring>
__global__ void __launch_bounds__(block_threads, blocks_per_multiprocessor)
    tally_segments(ReduceJob job, unsigned segments_per_row, bool in_chunks) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const int size = job.reading.element_size();
  const int row_bytes = job.source.width * size;
  const int lane = threadIdx.x % 32;
  WordTally<content, ignoring> tally(job.reading);
  for (unsigned index = blockIdx.x * block_warps + threadIdx.x / 32;
       index < segments_per_row * job.source.height; index += gridDim.x * block_warps) {
    const std::uint8_t* row = job.source.row(index / segments_per_row);
    const int segment = index % segments_per_row;
    if (!in_chunks) {
      for (int x = segment * 32 + lane; x < job.source.width; x += segments_per_row * 32) {
        tally.take_element(row + x * size);
      }
      continue;
    }
    const int head = min(row_bytes, static_cast<int>(-reinterpret_cast<std::uintptr_t>(row) % 16));
    const int chunks = (row_bytes - head) / chunk_bytes;
    const int first = segment * segment_chunks + lane;
    const auto* aligned = reinterpret_cast<const uint4*>(row + head) + first;
    uint4 loaded[chunks_in_flight];
#pragma unroll
    for (int i = 0; i < chunks_in_flight; ++i) {
      loaded[i] = first + 32 * i < chunks ? __ldg(aligned + 32 * i) : uint4{};
    }
#pragma unroll
    for (int i = 0; i < chunks_in_flight; ++i) {
      if (first + 32 * i >= chunks) continue;
      tally.take_words(loaded[i].x, loaded[i].y);
      tally.take_words(loaded[i].z, loaded[i].w);
    }
    if (segment == 0) {
      // Under 32 bytes are left: those before the first chunk, and those after the last.
      const int byte = lane * size + (lane * size < head ? 0 : chunks * chunk_bytes);
      if (byte < row_bytes) tally.take_element(row + byte);
    }
  }
  Totals totals = tally.totals();
  merge_block(totals);
  if (threadIdx.x == 0) static_cast<Totals*>(job.work)[blockIdx.x] = totals;
}

__global__ void __launch_bounds__(block_threads) merge_parts(ReduceJob job, int parts) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  Totals totals = Totals::of_nothing();
  for (int part = threadIdx.x; part < parts; part += block_threads) {
    totals.merge(static_cast<const Totals*>(job.work)[part]);
  }
  merge_block(totals);
  if (threadIdx.x != 0) return;
  conclude(totals, job);
  *job.result = totals;
}

int multiprocessors() {
  int device = 0;
  int count = 0;
  check(cudaGetDevice(&device), "find its device");
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device), "describe the GPU");
  return count;
}

/// Where the code has the instruction to wait with, the launch overlaps the kernel before it.
void launch_merge(const ReduceJob& job, int parts, Cuda target) {
  cudaFuncAttributes code{};
  check(cudaFuncGetAttributes(&code, merge_parts), "load a kernel");
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{
      1, block_threads, 0, target.stream, &early, code.ptxVersion >= 90 ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, merge_parts, job, parts), "reduce a picture");
}

template <bool ignoring>
auto kernel_for(Content content) {
  return content == Content::bytes       ? tally_segments<Content::bytes, ignoring>
         : content == Content::halfwords ? tally_segments<Content::halfwords, ignoring>
         : content == Content::colours   ? tally_segments<Content::colours, ignoring>
                                         : tally_segments<Content::rgba210, ignoring>;
}

}  // namespace

void run(const ReduceJob& job, Cuda target) {
  const int size = job.reading.element_size();
  const int segments_per_row = divide_up(job.source.width * size, segment_bytes);
  const int blocks =
      std::min(most_reduce_parts(job.source.width, job.source.height),
               std::max(fewest_blocks, multiprocessors() * blocks_per_multiprocessor));
  const Content content = job.reading.content;
  const auto kernel =
      job.reading.ignored_bits != 0 ? kernel_for<true>(content) : kernel_for<false>(content);
  kernel<<<blocks, block_threads, 0, target.stream>>>(job, segments_per_row,
                                                      size != 3 && rows_aligned(job.source, size));
  check_launch("reduce a picture");
  launch_merge(job, blocks, target);
}

}  // namespace seamline::kernels

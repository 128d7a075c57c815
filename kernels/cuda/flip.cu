// Every kernel here is bound by memory. Aligned rows of the usual elements go to swap_chunks or
// transpose_words, and whatever those cannot take goes to gather_bytes or turn_cycles.
#include "kernels/operations/flip.h"

#include "kernels/cuda/alignment.cuh"
#include "kernels/cuda/check.cuh"

namespace seamline::kernels {
namespace {

constexpr int chunk_bytes = sizeof(uint4);
constexpr int swap_threads = 256;

__device__ uint4 reverse_elements(uint4 chunk, int element_size) {
  if (element_size == chunk_bytes) return chunk;
  if (element_size == 8) return {chunk.z, chunk.w, chunk.x, chunk.y};
  const unsigned order = element_size == 4 ? 0x3210 : element_size == 2 ? 0x1032 : 0x0123;
  return {__byte_perm(chunk.w, 0, order), __byte_perm(chunk.z, 0, order),
          __byte_perm(chunk.y, 0, order), __byte_perm(chunk.x, 0, order)};
}

// A thread holds 16 bytes of the first half of the picture and the 16 that trade places with them,
// so it works in place too. The job's widths count chunks.
__global__ void __launch_bounds__(swap_threads)
    swap_chunks(FlipJob job, unsigned columns, unsigned count) {
  const unsigned index = blockIdx.x * swap_threads + threadIdx.x;
  if (index >= count) return;
  const Position near{static_cast<int>(index % columns), static_cast<int>(index / columns)};
  const Position far = job.symmetry.source_of(near, job.source.width, job.source.height);
  const uint4 near_chunk = job.source.row<const uint4>(near.y)[near.x];
  const uint4 far_chunk = job.source.row<const uint4>(far.y)[far.x];
  job.destination.row<uint4>(near.y)[near.x] = reverse_elements(far_chunk, job.element_size);
  job.destination.row<uint4>(far.y)[far.x] = reverse_elements(near_chunk, job.element_size);
}

constexpr int tile_warps = 8;

/// A square tile of elements of `size` bytes.
template <int size>
struct Tile {
  static constexpr int per_word = 4 / size;
  static constexpr int words = size == 4 ? 64 : 32;
  static constexpr int side = words * per_word;
};

__device__ void transpose_square(unsigned (&)[1]) {}

__device__ void transpose_square(unsigned (&rows)[2]) {
  const unsigned first = __byte_perm(rows[0], rows[1], 0x5410);
  rows[1] = __byte_perm(rows[0], rows[1], 0x7632);
  rows[0] = first;
}

__device__ void transpose_square(unsigned (&rows)[4]) {
  unsigned left[] = {__byte_perm(rows[0], rows[1], 0x5140), __byte_perm(rows[2], rows[3], 0x5140)};
  unsigned right[] = {__byte_perm(rows[0], rows[1], 0x7362), __byte_perm(rows[2], rows[3], 0x7362)};
  transpose_square(left);
  transpose_square(right);
  rows[0] = left[0];
  rows[1] = left[1];
  rows[2] = right[0];
  rows[3] = right[1];
}

// A block holds a tile in shared memory. A thread reads squares one word wide and transposes them
// in registers, so that both sides move whole words, 128 bytes to a warp. Both views' widths are
// whole words.
template <int size>
__global__ void __launch_bounds__(32 * tile_warps)
    transpose_words(ConstPlaneView source, PlaneView destination) {
  constexpr int per_word = Tile<size>::per_word;
  constexpr int words = Tile<size>::words;
  constexpr int across = words / 32;
  constexpr int down = words / tile_warps;
  // [row of a square][the source's word][the destination's word], padded against bank conflicts.
  __shared__ unsigned tile[per_word][words][words + 1];
  const int source_word = blockIdx.x * words;
  const int destination_word = blockIdx.y * words;
  const auto inside = [&](int i, int j) {
    return (source_word + i) * per_word < source.width &&
           (destination_word + j) * per_word < source.height;
  };

  unsigned squares[across * down][per_word] = {};
#pragma unroll
  for (int n = 0; n < across * down; ++n) {
    const int i = threadIdx.x + n % across * 32;
    const int j = threadIdx.y + n / across * tile_warps;
    if (!inside(i, j)) continue;
#pragma unroll
    for (int k = 0; k < per_word; ++k) {
      const int y = (destination_word + j) * per_word + k;
      squares[n][k] = source.row<const unsigned>(y)[source_word + i];
    }
  }
#pragma unroll
  for (int n = 0; n < across * down; ++n) {
    transpose_square(squares[n]);
#pragma unroll
    for (int k = 0; k < per_word; ++k) {
      tile[k][threadIdx.x + n % across * 32][threadIdx.y + n / across * tile_warps] = squares[n][k];
    }
  }
  __syncthreads();
#pragma unroll
  for (int n = 0; n < across * down; ++n) {
    const int j = threadIdx.x + n % across * 32;
    const int i = threadIdx.y + n / across * tile_warps;
    if (!inside(i, j)) continue;
#pragma unroll
    for (int k = 0; k < per_word; ++k) {
      const int y = (source_word + i) * per_word + k;
      destination.row<unsigned>(y)[destination_word + j] = tile[k][i][j];
    }
  }
}

/// The destination's element (x, y) is at origin + x * x_step + y * y_step.
struct Walk {
  const std::uint8_t* origin;
  std::ptrdiff_t x_step;
  std::ptrdiff_t y_step;
};

constexpr int gathered_rows = 8;

// A thread makes four bytes in each of several rows, from single bytes that L1 serves.
__global__ void __launch_bounds__(256)
    gather_bytes(Walk walk, PlaneView destination, int element_size, bool word_aligned) {
  const int row_bytes = destination.width * element_size;
  const int first_byte = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (first_byte >= row_bytes) return;
  const std::uint8_t* columns[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const unsigned byte = min(first_byte + i, row_bytes - 1);
    columns[i] = walk.origin + byte / element_size * walk.x_step + byte % element_size;
  }
  const int first_row = blockIdx.y * blockDim.y * gathered_rows + threadIdx.y;
  unsigned words[gathered_rows];
#pragma unroll
  for (int n = 0; n < gathered_rows; ++n) {
    const int y = first_row + n * blockDim.y;
    const std::ptrdiff_t at = min(y, destination.height - 1) * walk.y_step;
    words[n] = columns[0][at] | columns[1][at] << 8 | columns[2][at] << 16 |
               static_cast<unsigned>(columns[3][at]) << 24;
  }
  const int count = min(4, row_bytes - first_byte);
#pragma unroll
  for (int n = 0; n < gathered_rows; ++n) {
    const int y = first_row + n * blockDim.y;
    if (y >= destination.height) return;
    std::uint8_t* out = destination.row(y) + first_byte;
    if (word_aligned && count == 4) {
      *reinterpret_cast<unsigned*>(out) = words[n];
    } else {
#pragma unroll 1
      for (int i = 0; i < count; ++i) out[i] = words[n] >> 8 * i;
    }
  }
}

__device__ Position thread_position() {
  return {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
          static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
}

__global__ void turn_cycles(FlipJob job) {
  const Position at = thread_position();
  if (at.x < job.destination.width && at.y < job.destination.height) turn_cycle(job, at);
}

__global__ void flip_pairs(Flip422Job job) {
  const Position at = thread_position();
  if (2 * at.x < job.destination.width && at.y < job.destination.height) flip_pair(job, at.x, at.y);
}

/// When transposing, a warp covers several rows, so that it reads from few cache lines.
dim3 block_for(bool transpose) { return transpose ? dim3(8, 32) : dim3(64, 4); }

dim3 grid_for(dim3 block, unsigned columns, unsigned rows) {
  return {divide_up(columns, block.x), divide_up(rows, block.y)};
}

void gather(const Walk& walk, const PlaneView& destination, int element_size, bool transpose,
            Cuda target) {
  if (destination.width == 0 || destination.height == 0) return;
  const dim3 block = block_for(transpose);
  const dim3 grid = grid_for(block, divide_up(destination.width * element_size, 4),
                             divide_up(destination.height, gathered_rows));
  gather_bytes<<<grid, block, 0, target.stream>>>(walk, destination, element_size,
                                                  rows_aligned(destination, 4));
}

bool can_swap_chunks(const FlipJob& job) {
  return !job.symmetry.transpose && rows_aligned(job.source, chunk_bytes) &&
         rows_aligned(job.destination, chunk_bytes) &&
         job.source.width * job.element_size % chunk_bytes == 0 &&
         (!job.symmetry.reverse_x || chunk_bytes % job.element_size == 0);
}

void swap_halves(FlipJob job, Cuda target) {
  const unsigned width = job.source.width * job.element_size / chunk_bytes;
  const unsigned height = job.source.height;
  job.source.width = job.destination.width = width;
  if (!job.symmetry.reverse_x) job.element_size = chunk_bytes;
  const unsigned columns = job.symmetry.reverse_y ? width : divide_up(width, 2U);
  // Turning by 180 degrees trades the two halves of an odd middle row: only one may have threads.
  const unsigned count = !job.symmetry.reverse_y  ? columns * height
                         : job.symmetry.reverse_x ? divide_up(width * height, 2U)
                                                  : width * divide_up(height, 2U);
  swap_chunks<<<divide_up<unsigned>(count, swap_threads), swap_threads, 0, target.stream>>>(
      job, columns, count);
}

template <int size>
void transpose_tiles(const ConstPlaneView& source, const PlaneView& destination, Cuda target) {
  if (source.width == 0 || source.height == 0) return;
  const dim3 grid = grid_for(dim3(Tile<size>::side, Tile<size>::side), source.width, source.height);
  transpose_words<size><<<grid, dim3(32, tile_warps), 0, target.stream>>>(source, destination);
}

void transpose(const ConstPlaneView& source, const PlaneView& destination, int size, Cuda target) {
  ConstPlaneView tiled{source.data, source.stride, 0, 0};
  if (4 % size == 0 && rows_aligned(source, 4) && rows_aligned(destination, 4)) {
    tiled.width = source.width - source.width % (4 / size);
    tiled.height = source.height - source.height % (4 / size);
    const auto launch = size == 1   ? transpose_tiles<1>
                        : size == 2 ? transpose_tiles<2>
                                    : transpose_tiles<4>;
    launch(tiled, destination, target);
  }
  // What the tiles left: the destination's last columns, and then its last rows.
  const auto gather_part = [&](int x, int y, int width, int height) {
    gather({source.row(x) + y * size, source.stride, size},
           {destination.row(y) + x * size, destination.stride, width, height}, size, true, target);
  };
  gather_part(tiled.height, 0, destination.width - tiled.height, tiled.width);
  gather_part(0, tiled.width, destination.width, destination.height - tiled.width);
}

}  // namespace

void run(const FlipJob& job, Cuda target) {
  const Symmetry& symmetry = job.symmetry;
  const ConstPlaneView source = upside_down_if(symmetry.reverse_y, job.source);
  const int size = job.element_size;
  if (can_swap_chunks(job)) {
    swap_halves(job, target);
  } else if (job.in_place()) {
    const dim3 block = block_for(symmetry.transpose);
    turn_cycles<<<grid_for(block, source.width, source.height), block, 0, target.stream>>>(job);
  } else if (symmetry.transpose) {
    transpose(source, upside_down_if(symmetry.reverse_x, job.destination), size, target);
  } else if (symmetry.reverse_x) {
    gather({source.data + (source.width - 1) * size, -size, source.stride}, job.destination, size,
           false, target);
  } else {
    gather({source.data, size, source.stride}, job.destination, size, false, target);
  }
  check_launch("flip a picture");
}

void run(const Flip422Job& job, Cuda target) {
  const dim3 block = block_for(job.symmetry.transpose);
  const dim3 grid = grid_for(block, divide_up(job.destination.width, 2), job.destination.height);
  flip_pairs<<<grid, block, 0, target.stream>>>(job);
  check_launch("flip a picture");
}

}  // namespace seamline::kernels

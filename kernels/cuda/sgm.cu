// Semi-global matching in four kernels: census words, costs, the four paths, and the winners.
//
// Costs and each path's values are volumes, with a pixel's disparities side by side: a value has a
// byte, and a cost five bits. A thread holds 16 disparities, and a team of 1 to 16 neighbouring
// threads holds a pixel. Thirteen passes over a volume make the whole bound by memory.
#include <bit>

#include "kernels/cuda/check.cuh"
#include "kernels/runtime/memory.h"
#include "kernels/stereo/stereo.h"

namespace seamline::kernels {
namespace {

constexpr int share = 16;       ///< A thread's disparities.
constexpr int census_rows = 8;  ///< A thread's words, which share most of their loads.
constexpr unsigned all_lanes = 0xffffffff;
/// In both halves of a word: more than any path reaches, and safe to add a penalty to.
constexpr unsigned unreachable = 0x3fff3fff;

struct Workspace {
  int width;
  int height;
  int shares;  ///< For each pixel. The last may be half used.
  int team;    ///< `shares`, rounded up to a power of two.
  int left_pitch;
  int right_pitch;
  std::size_t volume;  ///< In shares.

  __host__ Workspace(int width, int height, int count)
      : width(width),
        height(height),
        shares(divide_up(count, share)),
        team(static_cast<int>(std::bit_ceil(static_cast<unsigned>(shares)))),
        left_pitch(divide_up(width, 4) * 4),
        right_pitch(left_pitch + shares * share),
        volume(static_cast<std::size_t>(width) * height * shares) {}

  [[nodiscard]] std::size_t census_bytes() const {
    return divide_up(sizeof(unsigned) * height * (left_pitch + right_pitch), allocation_alignment) *
           allocation_alignment;
  }
};

/// The costs of each share, in three words. Pair i has the disparities i and i + 8, in the two
/// halves of word i / 3, from bit 5 (i % 3). The neighbours of both are then the pairs before and
/// after it.
struct CostVolume {
  uint2* first_two;
  unsigned* third;

  static constexpr int share_bytes = sizeof(uint2) + sizeof(unsigned);
  static constexpr int bits = 5;

  static __device__ unsigned pair(const uint3& words, int i) {
    return (i < 3 ? words.x : i < 6 ? words.y : words.z) >> (i % 3 * bits) & 0x001f001f;
  }
};

/// A row of words is the left picture's, then the right one's. Those start at the match of column
/// 0 one disparity past the last share, so that a thread's window of them is aligned.
__global__ void take_census(DisparitySearch search, Workspace space, unsigned* words) {
  const int pitch = space.left_pitch + space.right_pitch;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int top = blockIdx.y * census_rows;
  if (i >= pitch) return;
  const bool left = i < space.left_pitch;
  const int x = left ? i : i - space.left_pitch - space.shares * share - search.least;
  const ConstPlaneView picture = left ? search.left : search.right;
  unsigned found[census_rows];
#pragma unroll
  for (int j = 0; j < census_rows; ++j) {
    found[j] = census_word(picture, clamp_index(x, space.width), top + j);
  }
#pragma unroll
  for (int j = 0; j < census_rows; ++j) {
    if (top + j < space.height) words[static_cast<std::size_t>(top + j) * pitch + i] = found[j];
  }
}

/// A thread writes one share of four pixels, from 4 + 20 words.
__global__ void compare_census(Workspace space, const unsigned* __restrict__ words,
                               CostVolume costs) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int x = thread / space.shares * 4;
  const int member = thread % space.shares;
  const std::size_t y = blockIdx.y;
  if (x >= space.width) return;
  const unsigned* row = words + y * (space.left_pitch + space.right_pitch) + x;
  const auto* window =
      reinterpret_cast<const uint4*>(row + space.left_pitch + (space.shares - 1 - member) * share);
  const uint4 four = *reinterpret_cast<const uint4*>(row);
  const unsigned left[4] = {four.x, four.y, four.z, four.w};
  unsigned right[share + 4];
#pragma unroll
  for (int i = 0; i < share + 4; i += 4) {
    const uint4 next = window[i / 4];
    right[i] = next.x, right[i + 1] = next.y, right[i + 2] = next.z, right[i + 3] = next.w;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    unsigned packed[3] = {};
#pragma unroll
    for (int d = 0; d < share; ++d) {
      packed[d % 8 / 3] += __popc(left[i] ^ right[share + i - d])
                           << (d / 8 * 16 + d % 8 % 3 * CostVolume::bits);
    }
    if (x + i < space.width) {
      const std::size_t index = (y * space.width + x + i) * space.shares + member;
      costs.first_two[index] = {packed[0], packed[1]};
      costs.third[index] = packed[2];
    }
  }
}

/// `unreachable` in the halves whose disparities are past the last.
__device__ unsigned unused_halves(int member, int count) {
  const int used = count - member * share;
  return used <= 0 ? unreachable : (used < share ? unreachable & 0xffff0000 : 0);
}

__device__ unsigned least_in_team(unsigned value, int team) {
#pragma unroll
  for (int distance = 1; distance < most_disparities / share; distance *= 2) {
    if (distance < team) value = min(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

/// A block is one warp, whose teams follow neighbouring paths. The rows come first: there are fewer
/// of them, and they take longer. Values are stored as pairs of words, the second a byte higher.
__global__ void __launch_bounds__(32)
    follow_paths(ConstPlaneView picture, int count, Workspace space, CostVolume costs,
                 uint4* __restrict__ values, int row_blocks) {
  constexpr int ahead = 8;  // Steps between a load and its use: few warps must fill the bus.
  __shared__ unsigned jump_penalties[256];
  for (int i = threadIdx.x; i < 256; i += 32) jump_penalties[i] = jump_penalty(i) * 0x10001;
  __syncwarp();

  const bool backwards = blockIdx.x % 2 != 0;
  const bool along_row = blockIdx.x / 2 < row_blocks;
  const int lines = along_row ? space.height : space.width;
  const int length = along_row ? space.width : space.height;
  const int member = threadIdx.x % space.team;
  const int wanted =
      ((blockIdx.x / 2 - (along_row ? 0 : row_blocks)) * 32 + threadIdx.x) / space.team;
  // Spare threads read what a neighbour does, and take part in the shuffles.
  const bool stores = wanted < lines && member < space.shares;
  const int line = min(wanted, lines - 1);
  const int start = backwards ? length - 1 : 0;
  const int x = along_row ? start : line;
  const int y = along_row ? line : start;
  const int direction = backwards ? -1 : 1;
  const int step = direction * space.shares * (along_row ? 1 : space.width);
  const std::ptrdiff_t picture_step = direction * (along_row ? 1 : picture.stride);
  const std::size_t first = (static_cast<std::size_t>(y) * space.width + x) * space.shares +
                            min(member, space.shares - 1);
  const uint2* cost = costs.first_two + first;
  const unsigned* third = costs.third + first;
  uint4* value = values + (2 * along_row + backwards) * space.volume + first;
  const std::uint8_t* pixel = picture.row(y) + x;

  uint3 coming_costs[ahead] = {};
  unsigned coming_pixels[ahead] = {};
  const auto fetch = [&](int slot, int position) {
    if (position < length) {
      const uint2 two = __ldcs(cost);
      coming_costs[slot] = {two.x, two.y, __ldcs(third)};
      coming_pixels[slot] = __ldg(pixel);
    }
    cost += step, third += step, pixel += picture_step;
  };
#pragma unroll
  for (int slot = 0; slot < ahead; ++slot) fetch(slot, slot);

  const unsigned unused = unused_halves(member, count);
  const unsigned none_below = member == 0 ? unreachable : 0;
  const unsigned none_above = member == space.team - 1 ? unreachable : 0;
  unsigned path[8] = {};
  unsigned least = 0;  // In both halves.
  unsigned last_pixel = 0;
  for (int position = 0; position < length; position += ahead) {
#pragma unroll
    for (int slot = 0; slot < ahead; ++slot) {
      unsigned next[8];
#pragma unroll
      for (int i = 0; i < 8; ++i) next[i] = CostVolume::pair(coming_costs[slot], i);
      const unsigned jump = least + jump_penalties[__usad(coming_pixels[slot], last_pixel, 0)];
      last_pixel = coming_pixels[slot];
      fetch(slot, position + slot + ahead);

      const unsigned below = __shfl_up_sync(all_lanes, path[7], 1) | none_below;
      const unsigned above = __shfl_down_sync(all_lanes, path[0], 1) | none_above;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        const unsigned before = i > 0 ? path[i - 1] : __byte_perm(below, path[7], 0x5432);
        const unsigned after = i < 7 ? path[i + 1] : __byte_perm(path[0], above, 0x5432);
        const unsigned sloped =
            __viaddmin_u16x2(__vminu2(before, after), slope_penalty * 0x10001, path[i]);
        next[i] += __vminu2(sloped, jump) - least;
      }
      if (stores && position + slot < length) {
        __stcs(value, {next[0] + (next[1] << 8), next[2] + (next[3] << 8), next[4] + (next[5] << 8),
                       next[6] + (next[7] << 8)});
      }
      value += step;
#pragma unroll
      for (int i = 0; i < 8; ++i) path[i] = next[i] | unused;
      least = __vimin3_u16x2(__vimin3_u16x2(path[0], path[1], path[2]),
                             __vimin3_u16x2(path[3], path[4], path[5]), __vminu2(path[6], path[7]));
      least = least_in_team(__vminu2(least, __byte_perm(least, 0, 0x1032)), space.team);
    }
  }
}

template <bool with_costs>
__global__ void choose_winners(DisparitySearch search, Workspace space,
                               const uint4* __restrict__ values) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int member = thread & (space.team - 1);
  const int x = thread >> (__ffs(space.team) - 1);
  const int y = blockIdx.y;
  const uint4* value =
      values +
      (static_cast<std::size_t>(y) * space.width + min(x, space.width - 1)) * space.shares +
      min(member, space.shares - 1);
  unsigned sums[8] = {};
#pragma unroll
  for (int path = 0; path < path_count; ++path) {
    const uint4 bytes = __ldcs(value + path * space.volume);
    const unsigned words[4] = {bytes.x, bytes.y, bytes.z, bytes.w};
#pragma unroll
    for (int i = 0; i < 8; ++i)
      sums[i] += __byte_perm(words[i / 2], 0, i % 2 == 0 ? 0x4240 : 0x4341);
  }

  // A sum takes 10 bits, which leaves each half room for its place in the share.
  const unsigned unused = unused_halves(member, search.count) * 4;
  unsigned best = UINT32_MAX;
#pragma unroll
  for (int i = 0; i < 8; ++i)
    best = __vminu2(best, (sums[i] * share + i * 0x10001 + 0x80000) | unused);
  best = min(best & 0xffff, best >> 16);
  best = least_in_team(best / share * most_disparities + member * share + best % share, space.team);
  const int index = best % most_disparities;
  const bool writes = member == 0 && x < space.width;
  if constexpr (with_costs) {
    const auto least_beyond = [&](int reach) {
      const int place = index - member * share + reach;
      // Bit i is set for each of this thread's disparities i within reach of the winner.
      const unsigned near = place >= 0 && place < share + 2 * reach
                                ? ((2U << 2 * reach) - 1) << place >> 2 * reach
                                : 0;
      const unsigned near_pairs = (near & 0xff) | (near >> 8 & 0xff) << 16;
      unsigned least = UINT32_MAX;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        least = __vminu2(least, sums[i] | (near_pairs << (15 - i) & 0x80008000));
      }
      least |= unused;
      return least_in_team(min(least & 0xffff, least >> 16), space.team);
    };
    const unsigned rival = search.confidence.data != nullptr ? least_beyond(1) : 0;
    const unsigned distant = search.uniqueness > 0 ? least_beyond(slope_reach) : 0;
    unsigned before = 0;
    unsigned after = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (((index - 1) & 7) == i) before = sums[i];
      if (((index + 1) & 7) == i) after = sums[i];
    }
    const auto sum_at = [&](unsigned pair, int other) {
      return __shfl_sync(all_lanes, pair, other / share, space.team) >> (other & 8) * 2 & 0xffff;
    };
    const Winner winner{index, best / most_disparities, sum_at(before, index - 1),
                        sum_at(after, index + 1), rival};
    if (writes) search.record_paths(x, y, winner, distant);
  } else if (writes) {
    search.record(x, y, index);
  }
}

}  // namespace

std::size_t sgm_workspace_bytes(int width, int height, int count, Cuda) {
  const Workspace space(width, height, count);
  return space.census_bytes() +
         space.volume * (path_count * sizeof(uint4) + CostVolume::share_bytes);
}

void run(const SgmJob& job, Cuda target) {
  constexpr int threads = 256;
  const DisparitySearch& search = job.search;
  const Workspace space(search.left.width, search.left.height, search.count);
  auto* words = reinterpret_cast<unsigned*>(job.workspace);
  auto* values = reinterpret_cast<uint4*>(job.workspace + space.census_bytes());
  auto* first_two = reinterpret_cast<uint2*>(values + path_count * space.volume);
  const CostVolume costs{first_two, reinterpret_cast<unsigned*>(first_two + space.volume)};
  const auto rows_of = [&](int count) { return dim3(divide_up(count, threads), space.height); };

  const dim3 census_grid(divide_up(space.left_pitch + space.right_pitch, threads),
                         divide_up(space.height, census_rows));
  take_census<<<census_grid, threads, 0, target.stream>>>(search, space, words);
  compare_census<<<rows_of(space.left_pitch / 4 * space.shares), threads, 0, target.stream>>>(
      space, words, costs);
  const int row_blocks = divide_up(space.height * space.team, 32);
  const int column_blocks = divide_up(space.width * space.team, 32);
  follow_paths<<<2 * (row_blocks + column_blocks), 32, 0, target.stream>>>(
      search.left, search.count, space, costs, values, row_blocks);
  const auto choose = search.needs_costs() ? choose_winners<true> : choose_winners<false>;
  choose<<<rows_of(space.width * space.team), threads, 0, target.stream>>>(search, space, values);
  check_launch("match semi-globally");
}

}  // namespace seamline::kernels

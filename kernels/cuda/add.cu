// A thread makes 16 bytes of the destination, from one load of each source. Bound by memory.
// Ragged row ends, and planes that are not aligned, go sample by sample.
#include "kernels/operations/add.h"

#include <cstring>

#include "kernels/cuda/alignment.cuh"
#include "kernels/cuda/check.cuh"

namespace seamline::kernels {
namespace {

constexpr int block_threads = 256;

template <class Sample, int count>
struct alignas(count * sizeof(Sample)) Group {
  Sample samples[count];
};

template <class Destination>
constexpr int group_size = 16 / sizeof(Destination);

struct Split {
  unsigned groups_per_row;
  unsigned groups;
  bool aligned;
};

/// The samples that a thread makes: x, x + step, ... below end, in row y.
struct Share {
  int x;
  int y;
  int step;
  int end;
  bool whole_group;
};

__device__ Share share_of_thread(const Split& split, int size, int width) {
  const unsigned index = blockIdx.x * block_threads + threadIdx.x;
  if (index >= split.groups) return {};
  const int y = index / split.groups_per_row;
  const int group = index % split.groups_per_row;
  // Single samples go to the threads in turn, so that a warp's still lie together.
  if (!split.aligned) return {group, y, static_cast<int>(split.groups_per_row), width, false};
  return {group * size, y, 1, width, (group + 1) * size <= width};
}

/// The word that moves a group in one instruction, whatever the compiler makes of its samples.
template <class Samples>
using WordOf = std::conditional_t<
    sizeof(Samples) == 16, uint4,
    std::conditional_t<sizeof(Samples) == 8, uint2,
                       std::conditional_t<sizeof(Samples) == 4, unsigned, unsigned short>>>;

template <class Sample, int count, class Byte>
__device__ Group<Sample, count> load_group(const BasicPlaneView<Byte>& view, const Share& at) {
  Group<Sample, count> group;
  const auto word =
      *reinterpret_cast<const WordOf<decltype(group)>*>(view.row(at.y) + at.x * sizeof(Sample));
  std::memcpy(&group, &word, sizeof word);
  return group;
}

template <class Sample, int count>
__device__ void store_group(const Group<Sample, count>& group, const PlaneView& view,
                            const Share& at) {
  uint4 word;
  std::memcpy(&word, &group, sizeof word);
  *reinterpret_cast<uint4*>(view.row(at.y) + at.x * sizeof(Sample)) = word;
}

/// Calls work(i, pixel) for each sample of the group that starts at sample x.
template <int count, class Work>
__device__ void for_each_sample(unsigned x, unsigned channels, const Work& work) {
  unsigned pixel = x / channels;
  unsigned channel = x % channels;
#pragma unroll
  for (int i = 0; i < count; ++i) {
    work(i, pixel);
    if (++channel == channels) {
      channel = 0;
      ++pixel;
    }
  }
}

template <class Source, class Destination>
__global__ void __launch_bounds__(block_threads) add_numbers(Addends planes, Split split) {
  constexpr int size = group_size<Destination>;
  const Share at = share_of_thread(split, size, planes.destination.width);
  const std::uint8_t* mask = planes.mask.data != nullptr ? planes.mask.row(at.y) : nullptr;
  if (!at.whole_group) {
#pragma unroll 1
    for (int x = at.x; x < at.end; x += at.step) {
      if (mask != nullptr && mask[x / planes.channels] == 0) continue;
      store_sample(saturating_sum<Destination>(load_sample<Source>(planes.first.row(at.y), x),
                                               load_sample<Source>(planes.second.row(at.y), x)),
                   planes.destination.row(at.y), x);
    }
    return;
  }

  Group<Destination, size> sum;
  if constexpr (std::is_same_v<Source, Destination> && std::is_unsigned_v<Source>) {
    const Share in_words{at.x / (size / 4), at.y};
    auto words = load_group<unsigned, 4>(planes.first, in_words);
    const auto others = load_group<unsigned, 4>(planes.second, in_words);
    for (int i = 0; i < 4; ++i) {
      words.samples[i] = sizeof(Source) == 1 ? __vaddus4(words.samples[i], others.samples[i])
                                             : __vaddus2(words.samples[i], others.samples[i]);
    }
    if (mask == nullptr) return store_group(words, planes.destination, in_words);
    std::memcpy(&sum, &words, sizeof sum);
  } else {
    const auto first = load_group<Source, size>(planes.first, at);
    const auto second = load_group<Source, size>(planes.second, at);
    for (int i = 0; i < size; ++i) {
      sum.samples[i] = saturating_sum<Destination>(first.samples[i], second.samples[i]);
    }
  }
  if (mask != nullptr) {
    const auto held = load_group<Destination, size>(planes.destination, at);
    for_each_sample<size>(at.x, planes.channels, [&](int i, int pixel) {
      if (mask[pixel] == 0) sum.samples[i] = held.samples[i];
    });
  }
  store_group(sum, planes.destination, at);
}

template <class Source, class Destination>
__global__ void __launch_bounds__(block_threads)
    add_video(Addends planes, Levels levels, Split split) {
  constexpr int size = group_size<Destination>;
  const Share at = share_of_thread(split, size, planes.destination.width);
  const bool masked = planes.mask.data != nullptr;
  const auto hidden = [&](int x, int pixel) {
    return planes.mask.row(at.y)[levels.mask_column(x, pixel, planes.mask.width)] == 0;
  };
  if (!at.whole_group) {
#pragma unroll 1
    for (int x = at.x; x < at.end; x += at.step) {
      const auto sample_of = [&](const ConstPlaneView& view) -> Source {
        return view.data != nullptr ? load_sample<Source>(view.row(at.y), x) : levels.neutral(x);
      };
      const Source second =
          masked && hidden(x, x / planes.channels) ? levels.neutral(x) : sample_of(planes.second);
      store_sample(video_sum<Destination>(sample_of(planes.first), second, x, levels),
                   planes.destination.row(at.y), x);
    }
    return;
  }

  // A group starts at a multiple of four samples, so i stands for x in the pattern of lanes.
  const auto first = load_group<Source, size>(planes.first, at);
  auto second = load_group<Source, size>(planes.second, at);
  if (masked) {
    for_each_sample<size>(at.x, planes.channels, [&](int i, int pixel) {
      if (hidden(i, pixel)) second.samples[i] = levels.neutral(i);
    });
  }
  Group<Destination, size> sum;
  for (int i = 0; i < size; ++i) {
    sum.samples[i] = video_sum<Destination>(first.samples[i], second.samples[i], i, levels);
  }
  store_group(sum, planes.destination, at);
}

template <class Source, class Destination>
Split split_of(const Addends& planes) {
  constexpr int size = group_size<Destination>;
  const unsigned groups_per_row = divide_up(planes.destination.width, size);
  const auto loads_groups = [](const ConstPlaneView& view) {
    return view.data != nullptr && rows_aligned(view, size * sizeof(Source));
  };
  return {groups_per_row, groups_per_row * planes.destination.height,
          loads_groups(planes.first) && loads_groups(planes.second) &&
              rows_aligned(planes.destination, 16)};
}

unsigned blocks_for(const Split& split) { return divide_up<unsigned>(split.groups, block_threads); }

}  // namespace

void run(const AddJob& job, Cuda target) {
  with_types(job, [&]<class Source, class Destination>(Source, Destination) {
    const Split split = split_of<Source, Destination>(job.planes);
    add_numbers<Source, Destination>
        <<<blocks_for(split), block_threads, 0, target.stream>>>(job.planes, split);
  });
  check_launch("add two pictures");
}

void run(const VideoAddJob& job, Cuda target) {
  with_types(job.levels, [&]<class Source, class Destination>(Source, Destination) {
    const Split split = split_of<Source, Destination>(job.planes);
    add_video<Source, Destination>
        <<<blocks_for(split), block_threads, 0, target.stream>>>(job.planes, job.levels, split);
  });
  check_launch("add two pictures");
}

}  // namespace seamline::kernels

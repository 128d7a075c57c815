#include "kernels/operations/add.h"

#include <cstring>
#include <vector>

#include "kernels/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/add.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Sample>
int add_vectors_of(const std::uint8_t* first, const std::uint8_t* second, std::uint8_t* sum,
                   int width) {
  const hn::ScalableTag<Sample> samples;
  const int lanes = static_cast<int>(hn::Lanes(samples));
  int x = 0;
  for (; x + lanes <= width; x += lanes) {
    // Highway's unaligned loads and stores ask for no alignment at all.
    const auto a = hn::LoadU(samples, reinterpret_cast<const Sample*>(first) + x);
    const auto b = hn::LoadU(samples, reinterpret_cast<const Sample*>(second) + x);
    hn::StoreU(hn::SaturatedAdd(a, b), samples, reinterpret_cast<Sample*>(sum) + x);
  }
  return x;
}

/// Adds the whole vectors of a row of u8 or u16, and returns how many samples that was.
int add_vectors(const std::uint8_t* first, const std::uint8_t* second, std::uint8_t* sum, int width,
                int sample_size) {
  return sample_size == 1 ? add_vectors_of<std::uint8_t>(first, second, sum, width)
                          : add_vectors_of<std::uint16_t>(first, second, sum, width);
}

template <class Source, class Destination>
void add_video_row_of(const std::uint8_t* first, const std::uint8_t* second, std::uint8_t* sum,
                      int width, const Levels levels) {
  // In fours, each lane's constants are known outside the loop, which the compiler vectorises.
  std::ptrdiff_t x = 0;
  for (; x + 4 <= width; x += 4) {
    Destination four[4];
    for (int lane = 0; lane < 4; ++lane) {
      four[lane] = video_sum<Destination>(load_sample<Source>(first, x + lane),
                                          load_sample<Source>(second, x + lane), lane, levels);
    }
    for (int lane = 0; lane < 4; ++lane) store_sample(four[lane], sum, x + lane);
  }
  for (int lane = 0; lane < width % 4; ++lane, ++x) {
    store_sample(video_sum<Destination>(load_sample<Source>(first, x),
                                        load_sample<Source>(second, x), lane, levels),
                 sum, x);
  }
}

void add_video_row(const std::uint8_t* first, const std::uint8_t* second, std::uint8_t* sum,
                   int width, const Levels& levels) {
  with_types(levels, [&]<class Source, class Destination>(Source, Destination) {
    add_video_row_of<Source, Destination>(first, second, sum, width, levels);
  });
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(add_vectors);
HWY_EXPORT(add_video_row);

namespace {

using Row = std::vector<std::uint8_t>;
using AddRow = void (*)(const std::uint8_t*, const std::uint8_t*, std::uint8_t*, int);

template <class Source, class Destination>
void add_row(const std::uint8_t* first, const std::uint8_t* second, std::uint8_t* sum, int width) {
  int x = 0;
  if constexpr (std::is_same_v<Source, Destination> && std::is_unsigned_v<Source>) {
    x = HWY_DYNAMIC_DISPATCH(add_vectors)(first, second, sum, width, sizeof(Source));
  }
  for (; x < width; ++x) {
    store_sample(
        saturating_sum<Destination>(load_sample<Source>(first, x), load_sample<Source>(second, x)),
        sum, x);
  }
}

/// Copies each run of pixels whose mask is set.
void copy_unmasked(const std::uint8_t* from, std::uint8_t* to, const std::uint8_t* mask, int pixels,
                   std::size_t pixel_size) {
  for (int start = 0, end = 0; start < pixels; start = ++end) {
    while (end < pixels && mask[end] != 0) ++end;
    if (end == start) continue;
    std::memcpy(to + start * pixel_size, from + start * pixel_size, (end - start) * pixel_size);
  }
}

/// Makes row y of the second source, with neutral samples where the mask is 0.
template <class Sample>
void hide_masked(const Addends planes, const Levels levels, int y, std::uint8_t* shown) {
  const std::uint8_t* mask = planes.mask.row(y);
  const std::uint8_t* second = planes.second.row(y);
  for (int x = 0, pixel = 0; x < planes.destination.width; ++pixel) {
    for (const int end = x + planes.channels; x < end; ++x) {
      const bool hidden = mask[levels.mask_column(x, pixel, planes.mask.width)] == 0;
      const auto sample = load_sample<Sample>(second, x);
      store_sample(hidden ? static_cast<Sample>(levels.neutral(x)) : sample, shown, x);
    }
  }
}

}  // namespace

void run(const AddJob& job, Cpu /*target*/) {
  const Addends& planes = job.planes;
  const int width = planes.destination.width;
  AddRow add = nullptr;
  int sample_size = 0;
  with_types(job, [&]<class Source, class Destination>(Source, Destination) {
    add = add_row<Source, Destination>;
    sample_size = sizeof(Destination);
  });
  const bool masked = planes.mask.data != nullptr;
  const int grain = rows_worth_a_task(width * sample_size);
  parallel_for(planes.destination.height, grain, [&](int begin, int end) {
    Row sums(masked ? width * sample_size : 0);
    for (int y = begin; y < end; ++y) {
      std::uint8_t* out = planes.destination.row(y);
      add(planes.first.row(y), planes.second.row(y), masked ? sums.data() : out, width);
      if (!masked) continue;
      copy_unmasked(sums.data(), out, planes.mask.row(y), width / planes.channels,
                    planes.channels * sample_size);
    }
  });
}

void run(const VideoAddJob& job, Cpu /*target*/) {
  Addends planes = job.planes;
  const int width = planes.destination.width;
  const int row_bytes = width * job.levels.source.bytes;
  Row neutral;
  decltype(&hide_masked<std::uint8_t>) hide = nullptr;
  with_types(job.levels, [&]<class Source, class Destination>(Source, Destination) {
    hide = hide_masked<Source>;
    if (planes.first.data != nullptr && planes.second.data != nullptr) return;
    neutral.resize(row_bytes);
    for (int x = 0; x < width; ++x) store_sample<Source>(job.levels.neutral(x), neutral.data(), x);
  });
  for (ConstPlaneView* source : {&planes.first, &planes.second}) {
    if (source->data == nullptr) *source = {neutral.data(), 0};
  }

  const bool masked = planes.mask.data != nullptr;
  parallel_for(planes.destination.height, rows_worth_a_task(row_bytes), [&](int begin, int end) {
    Row shown(masked ? row_bytes : 0);
    for (int y = begin; y < end; ++y) {
      if (masked) hide(planes, job.levels, y, shown.data());
      HWY_DYNAMIC_DISPATCH(add_video_row)
      (planes.first.row(y), masked ? shown.data() : planes.second.row(y), planes.destination.row(y),
       width, job.levels);
    }
  });
}

}  // namespace seamline::kernels
#endif

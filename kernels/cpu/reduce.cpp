#include "kernels/operations/reduce.h"

#include <cstring>
#include <mutex>

#include "kernels/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reduce.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The compiler vectorises the shared arithmetic, once for each of Highway's targets.
HWY_BEFORE_NAMESPACE();
namespace seamline::kernels::HWY_NAMESPACE {

template <Content content, int channels, bool ignoring>
Tally tally_elements(const std::uint8_t* row, int width, const Reading reading) {
  constexpr int size = content == Content::halfwords ? 2 * channels : channels;
  Tally tally = Tally::of_nothing();
  for (int x = 0; x < width; ++x, row += size) {
    std::uint32_t word = 0;
    if constexpr (size == 3) {
      word = row[0] | row[1] << 8 | row[2] << 16;
    } else {
      hwy::UnsignedFromSize<size> element;
      std::memcpy(&element, row, size);
      word = element;
    }
    if constexpr (ignoring) {
      tally_unless_ignored<content>(tally, word, channels, reading);
    } else {
      tally_element<content>(tally, word, channels, reading);
    }
  }
  return tally;
}

template <Content content, int channels>
Tally tally_row_of(const std::uint8_t* row, int width, const Reading& reading) {
  return reading.ignored_bits != 0 ? tally_elements<content, channels, true>(row, width, reading)
                                   : tally_elements<content, channels, false>(row, width, reading);
}

Tally tally_row(const std::uint8_t* row, int width, const Reading& reading) {
  using enum Content;
  const int channels = reading.channels;
  if (reading.content == rgba210) return tally_row_of<rgba210, 4>(row, width, reading);
  if (reading.content == halfwords) {
    return channels == 1 ? tally_row_of<halfwords, 1>(row, width, reading)
                         : tally_row_of<halfwords, 2>(row, width, reading);
  }
  // conclude() drops the solid sums of bytes that are not colours.
  switch (channels) {
    case 1: return tally_row_of<bytes, 1>(row, width, reading);
    case 2: return tally_row_of<bytes, 2>(row, width, reading);
    case 3: return tally_row_of<colours, 3>(row, width, reading);
    default: return tally_row_of<colours, 4>(row, width, reading);
  }
}

}  // namespace seamline::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace seamline::kernels {

HWY_EXPORT(tally_row);

void run(const ReduceJob& job, Cpu /*target*/) {
  const ConstPlaneView& source = job.source;
  Totals totals = Totals::of_nothing();
  std::mutex mutex;
  const int grain = rows_worth_a_task(source.width * job.reading.element_size());
  parallel_for(source.width > 0 ? source.height : 0, grain, [&](int begin, int end) {
    Totals part = Totals::of_nothing();
    for (int y = begin; y < end; ++y) {
      part.merge(HWY_DYNAMIC_DISPATCH(tally_row)(source.row(y), source.width, job.reading));
    }
    const std::scoped_lock lock(mutex);
    totals.merge(part);
  });
  conclude(totals, job);
  std::memcpy(job.result, &totals, sizeof totals);
}

}  // namespace seamline::kernels
#endif

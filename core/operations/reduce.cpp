#include "seamline/reduce.h"

#include "core/operations/reduce_ignoring.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"
#include "kernels/operations/reduce.h"

namespace seamline {
namespace {

using kernels::Content;
using kernels::Totals;

// The kernels write a Reduction as their own type.
static_assert(sizeof(Reduction) == sizeof(Totals) &&
              offsetof(Reduction, solid_sum) == offsetof(Totals, solid_sum) &&
              offsetof(Reduction, solid_count) == offsetof(Totals, solid_count) &&
              offsetof(Reduction, count) == offsetof(Totals, count) &&
              offsetof(Reduction, channel_sum) == offsetof(Totals, channel_sum) &&
              offsetof(Reduction, min) == offsetof(Totals, least) &&
              offsetof(Reduction, max) == offsetof(Totals, most));

kernels::Reading reading_of(ReduceLayout layout, int element_size) {
  const int halfwords = element_size == 4 ? 2 : 1;
  switch (layout) {
    case ReduceLayout::rgba: return {Content::colours, 4, 0, false, 0xff000000};
    case ReduceLayout::argb: return {Content::colours, 4, 8, false, 0x000000ff};
    case ReduceLayout::rgbx: return {Content::colours, 4, 0};
    case ReduceLayout::xrgb: return {Content::colours, 4, 8};
    case ReduceLayout::rgb: return {Content::colours, 3};
    case ReduceLayout::rgba210: return {Content::rgba210, 4};
    case ReduceLayout::u8: return {Content::bytes, element_size <= 2 ? element_size : 4};
    case ReduceLayout::u16: return {Content::halfwords, halfwords};
    case ReduceLayout::u16_be: return {Content::halfwords, halfwords, 0, true};
    case ReduceLayout::u10_high: return {Content::halfwords, halfwords, 6};
    case ReduceLayout::u12_high: return {Content::halfwords, halfwords, 4};
  }
  refuse("There is no such layout to reduce");
}

void leave_out(const IgnoredValue& ignored, kernels::Reading& reading) {
  const auto in_word = [&](std::uint32_t value) -> std::uint32_t {
    switch (reading.content) {
      case Content::bytes: return value << 8 * ignored.channel;
      case Content::colours: return value * 0x010101 << reading.shift;
      case Content::rgba210: return value * 0x100401;
      default: value <<= reading.shift;
    }
    return (reading.big_endian ? (value >> 8 | value << 8) & 0xffff : value)
           << 16 * ignored.channel;
  };
  const std::uint32_t largest = reading.content == Content::halfwords ? 0xffff >> reading.shift
                                : reading.content == Content::rgba210 ? 0x3ff
                                                                      : 0xff;
  if (ignored.value > largest) {
    refuse("The value to ignore is " + std::to_string(ignored.value) +
           ", and these pixels hold at most " + std::to_string(largest));
  }
  reading.ignored_bits = in_word(largest);
  reading.ignored_value = in_word(ignored.value);
}

bool is_aligned(const void* pointer) {
  return pointer != nullptr && reinterpret_cast<std::uintptr_t>(pointer) % alignof(Totals) == 0;
}

}  // namespace

std::size_t reduce_work_size(int width, int height) {
  check_size(width, height, "The source");
  return kernels::reduce_work_size(width, height);
}

void reduce_into(const ConstPlane& source, ReduceLayout layout, Reduction* result,
                 std::span<std::uint8_t> work, Stream stream) {
  reduce_ignoring(source, layout, std::nullopt, result, work, stream);
}

void reduce_ignoring(const ConstPlane& source, ReduceLayout layout,
                     const std::optional<IgnoredValue>& ignored, Reduction* result,
                     std::span<std::uint8_t> work, Stream stream) {
  check_plane(source, "The source");
  kernels::Reading reading = reading_of(layout, source.element_size);
  if (ignored) leave_out(*ignored, reading);
  if (reading.element_size() != source.element_size) {
    refuse("The source has elements of " + std::to_string(source.element_size) +
           " bytes, which its layout cannot have");
  }
  const std::size_t needed = reduce_work_size(source.width, source.height);
  if (work.size() < needed) {
    refuse("A reduction of " + size_text(source.width, source.height) + " needs " +
           std::to_string(needed) + " bytes of work memory, not " + std::to_string(work.size()));
  }
  if (!is_aligned(result) || !is_aligned(work.data())) {
    refuse("A reduction needs a result and work memory that are aligned to 8 bytes");
  }
  launch(
      kernels::ReduceJob{view_of(source), reading, work.data(), reinterpret_cast<Totals*>(result)},
      stream);
}

Reduction reduce(const ConstPlane& source, ReduceLayout layout, Stream stream) {
  const std::size_t work_size = reduce_work_size(source.width, source.height);
  const Buffer memory(work_size + sizeof(Reduction), stream.backend());
  auto* held = reinterpret_cast<Reduction*>(memory.data() + work_size);
  reduce_into(source, layout, held, {memory.data(), work_size}, stream);
  Reduction result;
  copy_bytes(held, &result, sizeof result, stream);
  stream.wait();
  return result;
}

}  // namespace seamline

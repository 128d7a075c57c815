#pragma once

#include <optional>

#include "seamline/reduce.h"

namespace seamline {

/// The elements to leave out: samples with this value in `channel`, or pixels with it in all three
/// colours.
struct IgnoredValue {
  std::uint32_t value = 0;
  int channel = 0;
};

/// As reduce_into(). The result's `count` is of the elements that are left. Throws if the layout
/// cannot hold the value.
void reduce_ignoring(const ConstPlane& source, ReduceLayout layout,
                     const std::optional<IgnoredValue>& ignored, Reduction* result,
                     std::span<std::uint8_t> work, Stream stream);

}  // namespace seamline

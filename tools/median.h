// The middle of some measurements, which a few wrong ones do not move.
#pragma once

#include <algorithm>
#include <vector>

namespace seamline {

/// Of an even number of values, the greater of the two in the middle. Of none, 0.
inline double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.empty() ? 0 : *middle;
}

}  // namespace seamline

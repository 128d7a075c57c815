#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/target.h"

namespace seamline::kernels {

/// Rows of elements in memory that someone else owns. The job says what an element is.
template <class Byte>
struct BasicView {
  Byte* data = nullptr;
  /// Bytes from one row to the next. It fits an int, so that a GPU finds a row in one instruction.
  std::ptrdiff_t stride = 0;
  int width = 0;  ///< In elements.
  int height = 0;

  template <class Element = Byte>
  [[nodiscard]] SEAMLINE_HOST_DEVICE Element* row(int y) const {
    return reinterpret_cast<Element*>(data + std::ptrdiff_t{y} * static_cast<int>(stride));
  }

  template <class Other>
    requires std::is_same_v<Other, const Byte>
  SEAMLINE_HOST_DEVICE operator BasicView<Other>() const {
    return {data, stride, width, height};
  }
};

using View = BasicView<std::uint8_t>;
using ConstView = BasicView<const std::uint8_t>;

template <class Integer>
SEAMLINE_HOST_DEVICE constexpr Integer divide_up(Integer count, Integer divisor) {
  return (count + divisor - 1) / divisor;
}

}  // namespace seamline::kernels

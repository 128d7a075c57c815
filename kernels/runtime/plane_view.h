#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/runtime/target.h"

namespace seamline::kernels {

/// One instruction on a GPU, where the compiler would often multiply in 64 bits.
SEAMLINE_HOST_DEVICE std::ptrdiff_t wide_product(int a, int b) {
#ifdef __CUDA_ARCH__
  std::ptrdiff_t product = 0;
  asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return std::ptrdiff_t{a} * b;
#endif
}

/// Rows of elements in memory that someone else owns. The job says what an element is.
template <class Byte>
struct BasicPlaneView {
  Byte* data = nullptr;
  std::ptrdiff_t stride = 0;  ///< Bytes from one row to the next. It fits an int.
  int width = 0;              ///< In elements.
  int height = 0;

  template <class Element = Byte>
  [[nodiscard]] SEAMLINE_HOST_DEVICE Element* row(int y) const {
    return reinterpret_cast<Element*>(data + wide_product(y, static_cast<int>(stride)));
  }

  template <class Other>
    requires std::is_same_v<Other, const Byte>
  SEAMLINE_HOST_DEVICE operator BasicPlaneView<Other>() const {
    return {data, stride, width, height};
  }
};

using PlaneView = BasicPlaneView<std::uint8_t>;
using ConstPlaneView = BasicPlaneView<const std::uint8_t>;

template <class Integer>
SEAMLINE_HOST_DEVICE constexpr Integer divide_up(Integer count, Integer divisor) {
  return (count + divisor - 1) / divisor;
}

}  // namespace seamline::kernels

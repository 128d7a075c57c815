#pragma once

#include "kernels/runtime/plane_view.h"

namespace seamline::kernels {

/// Whether every row starts at a multiple of `bytes`, a power of two.
template <class Byte>
bool rows_aligned(const BasicPlaneView<Byte>& view, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(view.data);
  return (first | static_cast<std::uintptr_t>(view.stride)) % bytes == 0;
}

}  // namespace seamline::kernels

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "seamline/stream.h"

namespace seamline {

/// The longest side of any frame, in pixels.
inline constexpr int max_frame_side = 32768;

/// Rows of equal elements in host or device memory. A view: it owns nothing.
template <class Byte>
struct BasicPlane {
  Byte* data = nullptr;
  std::ptrdiff_t stride = 0;  ///< Bytes from one row to the next; from row_bytes() to 2^31 - 1.
  int width = 0;              ///< In elements.
  int height = 0;
  int element_size = 1;  ///< In bytes.

  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(width) * element_size;
  }
  [[nodiscard]] Byte* row(int y) const { return data + y * stride; }

  /// The rectangle that starts at element (x, y), which must lie inside the plane.
  [[nodiscard]] BasicPlane part(int x, int y, int part_width, int part_height) const {
    return {row(y) + static_cast<std::ptrdiff_t>(x) * element_size, stride, part_width, part_height,
            element_size};
  }

  operator BasicPlane<const std::uint8_t>() const
    requires(!std::is_const_v<Byte>)
  {
    return {data, stride, width, height, element_size};
  }
};

using Plane = BasicPlane<std::uint8_t>;
using ConstPlane = BasicPlane<const std::uint8_t>;

/// Owns uninitialised memory of one back end, aligned to 512 bytes.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::size_t bytes, Backend backend);

  [[nodiscard]] std::uint8_t* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return memory_ ? size_ : 0; }

 private:
  struct Release {
    Backend backend;
    void operator()(std::uint8_t* memory) const noexcept;
  };
  std::unique_ptr<std::uint8_t, Release> memory_;
  std::size_t size_ = 0;
};

/// Owns an uninitialised plane, with rows aligned as its back end likes them.
class OwnedPlane {
 public:
  OwnedPlane() = default;
  OwnedPlane(int width, int height, int element_size, Backend backend);

  [[nodiscard]] const Plane& view() const { return view_; }

 private:
  Buffer buffer_;
  Plane view_;
};

/// Copies between planes of one shape. On a CUDA stream either may be in host memory.
void copy(const ConstPlane& source, const Plane& destination, Stream stream);

}  // namespace seamline

#pragma once

#include <array>
#include <optional>

#include "core/runtime/backend.h"
#include "kernels/operations/recolour.h"
#include "seamline/frame.h"

namespace seamline {

enum class Transfer { srgb, bt1886, hlg, pq };

/// The light that a frame's R'G'B' stands for.
struct ColourEncoding {
  Transfer transfer = Transfer::bt1886;
  /// CIE x and y of red, green and blue. White is D65.
  std::array<double, 6> primaries{0.64, 0.33, 0.3, 0.6, 0.15, 0.06};

  bool operator==(const ColourEncoding&) const = default;
};

/// Converts frames between encodings, as a display would show them. SDR's white is HDR's reference
/// white of 203 cd/m2, and highlights that the destination cannot hold are rolled off.
class ColourConverter {
 public:
  void convert(const ConstFrame& source, const ColourEncoding& from, const Frame& destination,
               const ColourEncoding& to, Stream stream);

  /// A frame of its own for either end of a conversion, of this size and kind of colour: RGBA64, or
  /// else P010. It is the same one until those change.
  const Frame& spare_frame(const FrameFormat& like, Backend backend);

 private:
  std::optional<std::array<ColourEncoding, 2>> tabulated_;
  Array<kernels::Recolouring> recolouring_;
  OwnedFrame spare_;
};

}  // namespace seamline

#pragma once

#include <array>

#include "seamline/plane.h"

namespace seamline {

/// Laid out as in GStreamer; p010 is P010_10LE, and rgba64 is RGBA64_LE.
enum class PixelFormat { nv12, i420, p010, yuy2, uyvy, rgba, bgra, rgbx, bgrx, rgba64 };

enum class Matrix { bt601, bt709, bt2020, smpte240m, fcc };

/// What a frame's numbers mean. RGB formats use only `full_range`.
struct Colorimetry {
  Matrix matrix = Matrix::bt709;
  bool full_range = false;
  bool chroma_cosited_x = true;   ///< On the left luma sample of its pair, not between the two.
  bool chroma_cosited_y = false;  ///< On the upper luma row of its pair, not between the two.

  bool operator==(const Colorimetry&) const = default;
};

struct FrameFormat {
  PixelFormat pixels = PixelFormat::nv12;
  int width = 0;
  int height = 0;
  Colorimetry colorimetry;
  double pixel_aspect = 1;  ///< A pixel's width over its height. Only an input's is read.

  bool operator==(const FrameFormat&) const = default;
};

/// A format with the usual colorimetry: full range for RGB, limited BT.709 for YUV.
FrameFormat frame_format(PixelFormat pixels, int width, int height);

/// A picture in host or device memory. A view: it owns nothing.
///
/// Subsampled planes round their size up. An element is a pixel, or a chroma sample or pair; a
/// YUY2 or UYVY plane has two-byte elements and an even width.
template <class Byte>
struct BasicFrame {
  FrameFormat format;
  std::array<BasicPlane<Byte>, 3> planes;

  operator BasicFrame<const std::uint8_t>() const
    requires(!std::is_const_v<Byte>)
  {
    return {format, {planes[0], planes[1], planes[2]}};
  }
};

using Frame = BasicFrame<std::uint8_t>;
using ConstFrame = BasicFrame<const std::uint8_t>;

/// Owns an uninitialised frame.
class OwnedFrame {
 public:
  OwnedFrame() = default;
  OwnedFrame(const FrameFormat& format, Backend backend);

  [[nodiscard]] const Frame& view() const { return view_; }

 private:
  std::array<OwnedPlane, 3> planes_;
  Frame view_;
};

/// Copies between frames of one format. On a CUDA stream either may be in host memory.
void copy(const ConstFrame& source, const Frame& destination, Stream stream);

}  // namespace seamline

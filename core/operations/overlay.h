#pragma once

#include "core/image/colour_converter.h"

namespace seamline {

/// A small picture that is kept in a back end's memory, and drawn on frame after frame.
class Overlay {
 public:
  /// `picture` is RGBA in host memory, in sRGB, and not multiplied by its alpha. It is converted
  /// to the frames' encoding, so in HDR its white is the reference white. This waits for the
  /// stream.
  void set(const ConstFrame& picture, const ColourEncoding& frames, Stream stream);

  /// The corner is rounded down to even pixels. What is outside the frame is left out.
  void draw(const Frame& frame, int left, int top, Stream stream) const;

 private:
  ColourConverter converter_;
  Array<std::uint8_t> memory_;
  Backend backend_ = Backend::cpu;
  kernels::ConstPlaneView picture_{};
};

}  // namespace seamline

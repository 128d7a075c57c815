#include "seamline/frame.h"

#include "core/image/pixel_format.h"
#include "core/runtime/arguments.h"

namespace seamline {

FrameFormat frame_format(PixelFormat pixels, int width, int height) {
  return {pixels, width, height, {.full_range = is_rgb(pixels)}};
}

OwnedFrame::OwnedFrame(const FrameFormat& format, Backend backend) : view_{format, {}} {
  check_size(format.width, format.height, "The frame");
  const auto shapes = plane_shapes(format);
  for (std::size_t i = 0; i < shapes.size() && shapes[i].element_size > 0; ++i) {
    planes_[i] = OwnedPlane(shapes[i].width, shapes[i].height, shapes[i].element_size, backend);
    view_.planes[i] = planes_[i].view();
  }
}

void copy(const ConstFrame& source, const Frame& destination, Stream stream) {
  check_frame(source, "The source");
  check_frame(destination, "The destination");
  if (source.format.pixels != destination.format.pixels) {
    refuse("A copy needs frames of one pixel format");
  }
  const auto shapes = plane_shapes(source.format);
  for (std::size_t i = 0; i < shapes.size() && shapes[i].element_size > 0; ++i) {
    copy(source.planes[i], destination.planes[i], stream);
  }
}

}  // namespace seamline

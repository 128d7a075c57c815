#include "core/image/frame_layout.h"

#include "core/image/colour_space.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"

namespace seamline {
namespace {

kernels::Layout layout_of(PixelFormat pixels) {
  switch (pixels) {
    case PixelFormat::nv12: return kernels::Layout::semi_planar;
    case PixelFormat::p010: return kernels::Layout::semi_planar16;
    case PixelFormat::i420: return kernels::Layout::planar;
    case PixelFormat::yuy2: return kernels::Layout::yuy2;
    case PixelFormat::uyvy: return kernels::Layout::uyvy;
    case PixelFormat::rgba64: return kernels::Layout::rgb16;
    default: return kernels::Layout::rgb;
  }
}

bool is_packed(kernels::Layout layout) {
  return layout == kernels::Layout::yuy2 || layout == kernels::Layout::uyvy;
}

}  // namespace

kernels::WarpSource source_of(const ConstFrame& frame) {
  const FrameFormat& format = frame.format;
  const auto width = static_cast<float>(format.width);
  const auto height = static_cast<float>(format.height);
  kernels::WarpSource source{layout_of(format.pixels)};
  source.planes[0] = {view_of(frame.planes[0]), {{width, height}, {0, 0}}};
  source.planes[0].view.width = format.width;

  // A cosited sample lies a quarter of its own width before the middle of the pixels that it
  // serves.
  kernels::Placement chroma{{width / 2, height / 2},
                            {format.colorimetry.chroma_cosited_x ? 0.25F : 0,
                             format.colorimetry.chroma_cosited_y ? 0.25F : 0}};
  if (is_packed(source.layout)) {
    chroma.scale.y = height;
    chroma.offset.y = 0;
    source.planes[1] = {view_of(frame.planes[0]), chroma};
    source.planes[1].view.width /= 2;
  } else {
    for (int i = 1; i < 3; ++i) source.planes[i] = {view_of(frame.planes[i]), chroma};
  }
  return source;
}

kernels::Destination destination_of(const Frame& frame) {
  const kernels::Layout layout = layout_of(frame.format.pixels);
  if (is_packed(layout)) refuse("YUY2 and UYVY can be read, but not written");
  const Colorimetry& colorimetry = frame.format.colorimetry;
  return {layout,
          {view_of(frame.planes[0]), view_of(frame.planes[1]), view_of(frame.planes[2])},
          {colorimetry.chroma_cosited_x ? 0 : 0.5F, colorimetry.chroma_cosited_y ? 0 : 0.5F},
          from_rgb(frame.format).offset};
}

}  // namespace seamline

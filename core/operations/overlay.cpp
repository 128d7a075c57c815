#include "core/operations/overlay.h"

#include <algorithm>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "kernels/operations/overlay.h"

namespace seamline {

void Overlay::set(const ConstFrame& picture, const ColourEncoding& frames, Stream stream) {
  const Frame& converted = converter_.spare_frame(picture.format, Backend::cpu);
  converter_.convert(picture, {Transfer::srgb}, converted, frames, Stream::cpu());
  const Plane& plane = converted.planes[0];
  const auto bytes = static_cast<std::size_t>(plane.stride * plane.height);
  if (backend_ != stream.backend()) memory_ = {};
  backend_ = stream.backend();
  copy_bytes(plane.data, memory_.grow_to(bytes, backend_), bytes, stream);
  stream.wait();
  picture_ = {memory_.data(), plane.stride, plane.width, plane.height};
}

void Overlay::draw(const Frame& frame, int left, int top, Stream stream) const {
  left = std::max(left, 0) / 2 * 2;
  top = std::max(top, 0) / 2 * 2;
  kernels::ConstPlaneView inside = picture_;
  inside.width = std::min(inside.width, frame.format.width - left);
  inside.height = std::min(inside.height, frame.format.height - top);
  if (inside.width <= 0 || inside.height <= 0) return;
  launch(kernels::OverlayJob{inside, left, top, from_rgb(frame.format), destination_of(frame)},
         stream);
}

}  // namespace seamline

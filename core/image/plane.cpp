#include "seamline/plane.h"

#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"

namespace seamline {

Buffer::Buffer(std::size_t bytes, Backend backend)
    : memory_(nullptr, Release{backend}), size_(bytes) {
  if (bytes == 0) return;
  memory_.reset(static_cast<std::uint8_t*>(
      dispatch(backend, [&](auto target) { return allocate(bytes, target); })));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the allocation proved that the back end exists.
void Buffer::Release::operator()(std::uint8_t* memory) const noexcept {
  dispatch(backend, [&](auto target) { release(memory, target); });
}

OwnedPlane::OwnedPlane(int width, int height, int element_size, Backend backend)
    : view_{nullptr, 0, width, height, element_size} {
  check_size(width, height, "The plane");
  if (element_size < 1) refuse("The plane has elements of no size");
  const std::size_t alignment = backend == Backend::cuda ? kernels::allocation_alignment : 64;
  const std::size_t stride = kernels::divide_up(view_.row_bytes(), alignment) * alignment;
  buffer_ = Buffer(stride * height, backend);
  view_.data = buffer_.data();
  view_.stride = static_cast<std::ptrdiff_t>(stride);
}

void copy(const ConstPlane& source, const Plane& destination, Stream stream) {
  check_plane(source, "The source");
  check_plane(destination, "The destination");
  if (source.row_bytes() != destination.row_bytes() || source.height != destination.height) {
    refuse("A copy needs planes of one shape, not " + size_text(source.width, source.height) +
           " and " + size_text(destination.width, destination.height));
  }
  if (source.width == 0) return;
  launch(kernels::CopyJob{source.data, source.stride, destination.data, destination.stride,
                          source.row_bytes(), source.height},
         stream);
}

}  // namespace seamline

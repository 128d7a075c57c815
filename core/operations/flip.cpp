#include "seamline/flip.h"

#include "core/operations/flip_422.h"
#include "core/runtime/arguments.h"
#include "core/runtime/backend.h"

namespace seamline {
namespace {

void check_destination(const ConstPlane& destination, int width, int height, int element_size) {
  check_plane(destination, "The destination");
  if (destination.width != width || destination.height != height) {
    refuse("This flip needs a destination of " + size_text(width, height) + ", not " +
           size_text(destination.width, destination.height));
  }
  if (destination.element_size != element_size) {
    refuse("A flip needs elements of one size, not " + std::to_string(element_size) + " and " +
           std::to_string(destination.element_size) + " bytes");
  }
}

}  // namespace

Symmetry symmetry_of(Flip direction) {
  using enum Flip;
  if (direction < none || direction > transverse) refuse("There is no such direction to flip in");
  const bool reverse_both = direction == both || direction == transverse;
  return {.transpose = transposes(direction),
          .reverse_x = reverse_both || direction == horizontal || direction == anticlockwise,
          .reverse_y = reverse_both || direction == vertical || direction == clockwise};
}

void flip(const ConstPlane& source, const Plane& destination, Flip direction, Stream stream) {
  const Symmetry symmetry = symmetry_of(direction);
  check_plane(source, "The source");
  check_element_size(source, "The source");
  check_destination(destination, symmetry.transpose ? source.height : source.width,
                    symmetry.transpose ? source.width : source.height, source.element_size);
  check_same_or_apart(source, destination, "The source");
  if (source.width == 0 || source.height == 0) return;
  if (direction != Flip::none) {
    launch(kernels::FlipJob{view_of(source), view_of(destination), source.element_size, symmetry},
           stream);
  } else if (source.data != destination.data) {
    copy(source, destination, stream);
  }
}

void flip_422(const ConstPlane& source, const Plane& destination, int width, Storage422 storage,
              Flip direction, Stream stream) {
  const Symmetry symmetry = symmetry_of(direction);
  const bool packed = storage == Storage422::luma_first || storage == Storage422::chroma_first;
  if (!symmetry.transpose && !(packed && symmetry.reverse_x)) {
    flip(source, destination, direction, stream);
    return;
  }
  const auto elements = [&](int pixels) { return (pixels + 1) / 2 * (packed ? 2 : 1); };
  const int element_size = storage == Storage422::plane_8 ? 1 : 2;
  check_plane(source, "The source");
  if (source.width != elements(width) || source.element_size != element_size) {
    refuse("The source is no 4:2:2 plane of a picture " + std::to_string(width) + " pixels wide");
  }
  kernels::Flip422Job job{view_of(source), view_of(destination), storage, symmetry};
  job.source.width = width;
  job.destination.width = symmetry.transpose ? source.height : width;
  check_destination(destination, elements(job.destination.width),
                    symmetry.transpose ? width : source.height, element_size);
  check_apart(source, destination, "The source");
  if (width > 0 && source.height > 0) launch(job, stream);
}

}  // namespace seamline

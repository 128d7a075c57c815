#include "core/runtime/arguments.h"

#include <functional>
#include <tuple>

#include "core/image/pixel_format.h"

namespace seamline {
namespace {

/// Exact, so that two parts of one picture may lie side by side.
bool overlap(const ConstPlane& one, const ConstPlane& other) {
  if (one.width == 0 || one.height == 0 || other.width == 0 || other.height == 0) return false;
  const auto ends_before = [](const ConstPlane& a, int row_of_a, const ConstPlane& b,
                              int row_of_b) {
    return std::less_equal()(a.row(row_of_a) + a.row_bytes(), b.row(row_of_b));
  };
  if (ends_before(one, one.height - 1, other, 0) || ends_before(other, other.height - 1, one, 0)) {
    return false;
  }
  for (int i = 0, j = 0; i < one.height && j < other.height;) {
    if (ends_before(one, i, other, j)) {
      ++i;
    } else if (ends_before(other, j, one, i)) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace

void refuse(const std::string& message) { throw Error(Error::Kind::invalid_argument, message); }

std::string size_text(int width, int height) {
  return std::to_string(width) + "x" + std::to_string(height);
}

void check_size(int width, int height, std::string_view name) {
  if (width < 0 || height < 0) {
    refuse(std::string(name) + " has a negative size, " + size_text(width, height));
  }
  if (width > max_frame_side || height > max_frame_side) {
    refuse(std::string(name) + " is " + size_text(width, height) + ", past the limit of " +
           std::to_string(max_frame_side) + " pixels a side");
  }
}

void check_plane(const ConstPlane& plane, std::string_view name) {
  check_size(plane.width, plane.height, name);
  if (plane.element_size < 1) refuse(std::string(name) + " has elements of no size");
  if (plane.width == 0 || plane.height == 0) return;
  if (plane.data == nullptr) refuse(std::string(name) + " has no data");
  if (plane.stride < static_cast<std::ptrdiff_t>(plane.row_bytes())) {
    refuse(std::string(name) + " has a stride of " + std::to_string(plane.stride) +
           " bytes, less than its rows of " + std::to_string(plane.row_bytes()));
  }
  if (plane.stride > INT32_MAX) {
    refuse(std::string(name) + " has a stride of " + std::to_string(plane.stride) +
           " bytes, past the limit of 2 GiB");
  }
}

void check_element_size(const ConstPlane& plane, std::string_view name) {
  if (plane.element_size > 32) {
    refuse(std::string(name) + " has elements of " + std::to_string(plane.element_size) +
           " bytes, past the limit of 32");
  }
}

void check_apart(const ConstPlane& source, const ConstPlane& destination, std::string_view name) {
  if (overlap(source, destination)) refuse(std::string(name) + " overlaps the destination");
}

void check_same_or_apart(const ConstPlane& source, const ConstPlane& destination,
                         std::string_view name) {
  const auto fields = [](const ConstPlane& plane) {
    return std::tuple(plane.data, plane.stride, plane.width, plane.height, plane.element_size);
  };
  if (fields(source) != fields(destination) && overlap(source, destination)) {
    refuse(std::string(name) + " overlaps the destination; to work in place they must be the " +
           "same view, with one size and stride");
  }
}

void check_frame(const ConstFrame& frame, std::string_view name) {
  check_size(frame.format.width, frame.format.height, name);
  const auto shapes = plane_shapes(frame.format);
  for (std::size_t i = 0; i < shapes.size() && shapes[i].element_size > 0; ++i) {
    const ConstPlane& plane = frame.planes[i];
    const PlaneShape& shape = shapes[i];
    if (PlaneShape{plane.width, plane.height, plane.element_size} != shape) {
      refuse(std::string(name) + " does not match its format: plane " + std::to_string(i) +
             " must hold " + size_text(shape.width, shape.height) + " elements of " +
             std::to_string(shape.element_size) + " bytes");
    }
    check_plane(plane, name);
  }
}

}  // namespace seamline

#pragma once

#include <algorithm>
#include <initializer_list>

#include "core/rig/recordings/media_header.h"
#include "core/runtime/container_parts.h"

namespace seamline::recordings {

/// Finds the parts of an MP4 or Matroska file by their types. One that is missing is an empty Part,
/// which has no children and no bytes.
class PartTree {
 public:
  PartTree(std::istream& file, decltype(&read_box) read_part)
      : file_(&file), read_part_(read_part) {}

  /// They start `skip` bytes into the parent's body.
  [[nodiscard]] std::vector<Part> children(const Part& parent, std::uint64_t skip = 0) const {
    return read_parts(*file_, read_part_, parent.body + skip, parent.end);
  }

  /// Goes down by the first child of each type, and reads no further than that child.
  [[nodiscard]] Part find(Part part, std::initializer_list<std::string_view> types) const {
    for (const std::string_view type : types) {
      auto child = part.body < part.end ? read_part_(*file_, part.body, part.end) : std::nullopt;
      while (child && child->type != type) {
        child = child->end < part.end ? read_part_(*file_, child->end, part.end) : std::nullopt;
      }
      if (!child) return {};
      part = *child;
    }
    return part;
  }

  [[nodiscard]] std::string bytes(const Part& part, std::uint64_t most = largest_tag) const {
    return read_bytes(*file_, part.body, std::min(part.end - part.body, most));
  }

  /// A big-endian number of `count` bytes, `skip` bytes into the body; 0 if that is too short.
  [[nodiscard]] std::uint64_t number(const Part& part, std::size_t skip, std::size_t count) const {
    const std::string body = bytes(part, skip + count);
    return body.size() == skip + count ? from_big_endian(body.substr(skip)) : 0;
  }

 private:
  std::istream* file_;
  decltype(&read_box) read_part_;
};

}  // namespace seamline::recordings

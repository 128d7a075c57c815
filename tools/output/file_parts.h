// Changes to the parts that MP4 and Matroska files are made of.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "core/runtime/container_parts.h"

namespace seamline::output {

std::string make_box(const char* type, const std::string& body);
/// Whether the bytes are one whole box of this type.
bool is_box(std::string_view bytes, const char* type);

/// A header in memory, whose parts are found by their types, and changed.
class PartEditor {
 public:
  PartEditor(const std::string& bytes, decltype(&read_box) read_part)
      : bytes_(bytes), read_part_(read_part) {}

  [[nodiscard]] std::string bytes() const { return bytes_.str(); }
  [[nodiscard]] Part whole() const { return {.end = bytes_.view().size()}; }

  /// The children of this type, or of any, which start `skip` bytes into the parent's body.
  std::vector<Part> all(const Part& parent, std::string_view type, std::uint64_t skip = 0);
  /// These two throw if there is none.
  Part first(const Part& parent, std::string_view type, std::uint64_t skip = 0);
  /// The `trak` of an MP4 movie whose media header is `vmhd` for video, or `smhd` for sound.
  Part track_with(std::string_view media_header);

  std::string read(std::uint64_t start, std::uint64_t end);
  void write(std::uint64_t start, const std::string& bytes);
  /// These two move all that follows, and change no part's size.
  void replace(const Part& part, const std::string& bytes);
  void insert(std::uint64_t place, const std::string& bytes);

 private:
  std::istringstream bytes_;
  decltype(&read_box) read_part_;
};

}  // namespace seamline::output

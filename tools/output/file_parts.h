// The parts that MP4 and Matroska files are made of: each has a type, a size and a body.
#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace seamline::output {

/// Places are bytes from the start of the file.
struct Part {
  std::string type;  ///< A box's four letters, or the bytes of an EBML element's ID.
  std::uint64_t start = 0;
  std::uint64_t body = 0;
  std::uint64_t end = 0;  ///< As the header says, which may be past the end of the file.
};

/// Each reads the header at `start`, if there is one. A part that leaves its size open ends at
/// `limit`.
std::optional<Part> read_box(std::istream& file, std::uint64_t start, std::uint64_t limit);
std::optional<Part> read_ebml_element(std::istream& file, std::uint64_t start, std::uint64_t limit);

inline constexpr std::string_view ebml_header_id = "\x1A\x45\xDF\xA3";
inline constexpr std::string_view ebml_segment_id = "\x18\x53\x80\x67";

/// Fewer than `count` at the end of the file.
std::string read_bytes(std::istream& file, std::uint64_t start, std::size_t count);

std::string big_endian(std::uint64_t number, std::size_t bytes);
std::uint64_t from_big_endian(std::string_view bytes);

/// The whole parts from `start` to `end`, up to the first that is not whole.
std::vector<Part> read_parts(std::istream& file, decltype(&read_box) read_part, std::uint64_t start,
                             std::uint64_t end);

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

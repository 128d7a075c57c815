// The parts that MP4 and Matroska files are made of: each has a type, a size and a body.
#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seamline {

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

std::uint64_t byte_count(std::istream& file);
/// Fewer than `count` at the end of the file.
std::string read_bytes(std::istream& file, std::uint64_t start, std::size_t count);

std::string big_endian(std::uint64_t number, std::size_t bytes);
std::uint64_t from_big_endian(std::string_view bytes);
std::uint64_t from_little_endian(std::string_view bytes);

/// The whole parts from `start` to `end`, up to the first that is not whole.
std::vector<Part> read_parts(std::istream& file, decltype(&read_box) read_part, std::uint64_t start,
                             std::uint64_t end);

}  // namespace seamline

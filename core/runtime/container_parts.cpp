#include "core/runtime/container_parts.h"

#include <algorithm>
#include <bit>

namespace seamline {
namespace {

/// EBML's numbers start with a zero bit for each byte after the first.
std::size_t ebml_width(char first) {
  return std::countl_zero(static_cast<unsigned char>(first)) + 1;
}

}  // namespace

std::uint64_t byte_count(std::istream& file) {
  file.clear();
  return std::max<std::streamoff>(file.seekg(0, std::ios::end).tellg(), 0);
}

std::string read_bytes(std::istream& file, std::uint64_t start, std::size_t count) {
  std::string bytes(count, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(start)).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  file.clear();
  return bytes;
}

std::string big_endian(std::uint64_t number, std::size_t bytes) {
  std::string text(bytes, '\0');
  for (std::size_t i = bytes; i-- > 0; number >>= 8) text[i] = static_cast<char>(number);
  return text;
}

std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

std::uint64_t from_little_endian(std::string_view bytes) {
  return from_big_endian(std::string(bytes.rbegin(), bytes.rend()));
}

std::optional<Part> read_box(std::istream& file, std::uint64_t start, std::uint64_t limit) {
  const std::string header = read_bytes(file, start, 16);
  if (header.size() < 8) return std::nullopt;
  std::uint64_t size = from_big_endian(header.substr(0, 4));
  const std::size_t header_size = size == 1 ? 16 : 8;
  if (size == 0) size = limit - start;
  if (header_size == 16) size = from_big_endian(header.substr(8));
  if (header.size() < header_size || size < header_size || size >> 62 != 0) return std::nullopt;
  return Part{header.substr(4, 4), start, start + header_size, start + size};
}

std::optional<Part> read_ebml_element(std::istream& file, std::uint64_t start,
                                      std::uint64_t limit) {
  const std::string header = read_bytes(file, start, 12);
  const std::size_t id_width = ebml_width(header[0]);
  if (id_width > 4 || header.size() <= id_width) return std::nullopt;
  const std::size_t size_width = ebml_width(header[id_width]);
  if (size_width > 8 || header.size() < id_width + size_width) return std::nullopt;
  const std::uint64_t unknown = (std::uint64_t{1} << 7 * size_width) - 1;
  const std::uint64_t size = from_big_endian(header.substr(id_width, size_width)) & unknown;
  const std::uint64_t body = start + id_width + size_width;
  return Part{header.substr(0, id_width), start, body, size == unknown ? limit : body + size};
}

std::vector<Part> read_parts(std::istream& file, decltype(&read_box) read_part, std::uint64_t start,
                             std::uint64_t end) {
  std::vector<Part> parts;
  while (start < end) {
    const auto part = read_part(file, start, end);
    if (!part || part->end > end) break;
    start = parts.emplace_back(*part).end;
  }
  return parts;
}

}  // namespace seamline

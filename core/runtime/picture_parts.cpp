#include "core/runtime/picture_parts.h"

namespace seamline {
namespace {

using namespace std::string_view_literals;

std::optional<Part> read_jpeg_segment(std::istream& file, std::uint64_t start,
                                      std::uint64_t /*limit*/) {
  constexpr char start_of_scan = '\xDA';
  while (read_bytes(file, start, 2) == "\xFF\xFF") ++start;  // Padding.
  const std::string head = read_bytes(file, start, 4);
  if (head.size() < 4 || head[0] != '\xFF' || head[1] == start_of_scan) return std::nullopt;
  const std::uint64_t size = from_big_endian(head.substr(2));
  return size >= 2 ? std::optional(Part{head.substr(1, 1), start, start + 4, start + 2 + size})
                   : std::nullopt;
}

/// Its body ends with a checksum of 4 bytes.
std::optional<Part> read_png_chunk(std::istream& file, std::uint64_t start,
                                   std::uint64_t /*limit*/) {
  const std::string head = read_bytes(file, start, 8);
  if (head.size() < 8 || head.ends_with("IEND")) return std::nullopt;
  return Part{head.substr(4), start, start + 8, start + 12 + from_big_endian(head.substr(0, 4))};
}

std::optional<Part> read_riff_chunk(std::istream& file, std::uint64_t start,
                                    std::uint64_t /*limit*/) {
  const std::string head = read_bytes(file, start, 8);
  if (head.size() < 8) return std::nullopt;
  const std::uint64_t size = from_little_endian(head.substr(4));
  return Part{head.substr(0, 4), start, start + 8, start + 8 + size + size % 2};
}

}  // namespace

bool is_tiff(std::istream& file) {
  const std::string start = read_bytes(file, 0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv;
}

std::vector<Part> read_picture_parts(std::istream& file) {
  const std::string start = read_bytes(file, 0, 12);
  const std::uint64_t size = byte_count(file);
  if (start.starts_with("\xFF\xD8")) return read_parts(file, read_jpeg_segment, 2, size);
  if (start.starts_with("\x89PNG")) return read_parts(file, read_png_chunk, 8, size);
  if (start.starts_with("RIFF") && start.ends_with("WEBP"))
    return read_parts(file, read_riff_chunk, 12, size);
  return {};
}

std::optional<TiffTags> read_exif(std::istream& file) {
  constexpr std::string_view label = "Exif\0\0"sv;
  if (is_tiff(file)) return read_tiff_tags(file, 0);
  for (const Part& part : read_picture_parts(file)) {
    const bool is_chunk = part.type == "eXIf" || part.type == "EXIF";
    if (!is_chunk && part.type != jpeg_app1) continue;
    if (read_bytes(file, part.body, label.size()) == label)
      return read_tiff_tags(file, part.body + label.size());
    if (is_chunk) return read_tiff_tags(file, part.body);
  }
  return std::nullopt;
}

}  // namespace seamline

#include "core/rig/recordings/media_header.h"
#include "core/runtime/container_parts.h"

namespace seamline::recordings {
namespace {

using namespace std::string_view_literals;

/// Takes the tags of XMP that follows `label`, if the bytes start with that.
void read_labelled_xmp(std::istream& file, std::uint64_t start, std::uint64_t size,
                       std::string_view label, MediaHeader& header) {
  if (header.sphere || size < label.size() || read_bytes(file, start, label.size()) != label)
    return;
  header.sphere = parse_sphere_xml(
      read_bytes(file, start + label.size(), std::min(size - label.size(), largest_tag)));
}

void read_jpeg_segments(std::istream& file, MediaHeader& header) {
  constexpr int app1 = 0xE1;
  constexpr int start_of_scan = 0xDA;
  for (std::uint64_t at = 2;;) {
    const std::string head = read_bytes(file, at, 9);
    if (head.size() < 9 || head[0] != '\xFF') return;
    const int marker = static_cast<unsigned char>(head[1]);
    if (marker == 0xFF) {  // Padding.
      ++at;
      continue;
    }
    const std::uint64_t size = from_big_endian(head.substr(2, 2));
    if (marker == start_of_scan || size < 2) return;
    const bool starts_frame = marker >> 4 == 0xC && (marker == 0xC0 || marker % 4 != 0);
    if (starts_frame) {
      header.add_track(from_big_endian(head.substr(7, 2)), from_big_endian(head.substr(5, 2)));
    } else if (marker == app1) {
      read_labelled_xmp(file, at + 4, size - 2, "http://ns.adobe.com/xap/1.0/\0"sv, header);
    }
    at += 2 + size;
  }
}

void read_png_chunks(std::istream& file, MediaHeader& header) {
  for (std::uint64_t at = 8;;) {
    const std::string head = read_bytes(file, at, 16);
    if (head.size() < 16) return;
    const std::uint64_t size = from_big_endian(head.substr(0, 4));
    const std::string type = head.substr(4, 4);
    if (type == "IEND") return;
    if (type == "IHDR") {
      header.add_track(from_big_endian(head.substr(8, 4)), from_big_endian(head.substr(12, 4)));
    } else if (type == "iTXt" || type == "tEXt") {
      read_labelled_xmp(file, at + 8, size, "XML:com.adobe.xmp\0"sv, header);
    }
    at += 12 + size;
  }
}

void read_tiff_directory(std::istream& file, MediaHeader& header) {
  constexpr int width_tag = 256;
  constexpr int height_tag = 257;
  constexpr int xmp_tag = 700;
  constexpr int short_type = 3;
  constexpr int entry_bytes = 12;
  const auto decode = read_bytes(file, 0, 1) == "I" ? from_little_endian : from_big_endian;
  const auto number = [&](std::uint64_t at, int size) {
    return decode(read_bytes(file, at, size));
  };
  const std::uint64_t directory = number(4, 4);
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  const std::uint64_t end =
      std::min(directory + 2 + entry_bytes * number(directory, 2), byte_count(file));
  for (std::uint64_t entry = directory + 2; entry < end; entry += entry_bytes) {
    const std::uint64_t tag = number(entry, 2);
    const std::uint64_t value = number(entry + 8, number(entry + 2, 2) == short_type ? 2 : 4);
    if (tag == width_tag) width = value;
    if (tag == height_tag) height = value;
    if (tag == xmp_tag) read_labelled_xmp(file, value, number(entry + 4, 4), "", header);
    // Tags are in order.
    if (tag >= xmp_tag) break;
  }
  header.add_track(width, height);
}

}  // namespace

std::optional<MediaHeader> read_picture_header(std::istream& file) {
  const std::string start = read_bytes(file, 0, 4);
  MediaHeader header{.is_still = true};
  if (start.starts_with("\xFF\xD8\xFF")) {
    read_jpeg_segments(file, header);
  } else if (start == "\x89PNG") {
    read_png_chunks(file, header);
  } else if (start == "II*\0"sv || start == "MM\0*"sv) {
    read_tiff_directory(file, header);
  } else {
    return std::nullopt;
  }
  return header;
}

}  // namespace seamline::recordings

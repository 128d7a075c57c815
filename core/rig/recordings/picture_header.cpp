#include "core/rig/recordings/media_header.h"
#include "core/runtime/picture_parts.h"

namespace seamline::recordings {
namespace {

using namespace std::string_view_literals;

void read_picture_part(std::istream& file, const Part& part, MediaHeader& header) {
  const auto number = [&](int skip, int size) {
    return from_big_endian(read_bytes(file, part.body + skip, size));
  };
  const auto read_xmp = [&](std::string_view label, std::uint64_t end) {
    const std::uint64_t start = part.body + label.size();
    if (header.sphere || end < start || read_bytes(file, part.body, label.size()) != label) return;
    header.sphere = parse_sphere_xml(read_bytes(file, start, std::min(end - start, largest_tag)));
  };
  const int marker = part.type.size() == 1 ? static_cast<unsigned char>(part.type[0]) : 0;
  const bool starts_jpeg_frame = marker >> 4 == 0xC && (marker == 0xC0 || marker % 4 != 0);
  if (starts_jpeg_frame) header.add_track(number(3, 2), number(1, 2));
  if (part.type == "IHDR") header.add_track(number(0, 4), number(4, 4));
  if (part.type == jpeg_app1) read_xmp("http://ns.adobe.com/xap/1.0/\0"sv, part.end);
  if (part.type == "iTXt" || part.type == "tEXt") read_xmp("XML:com.adobe.xmp\0"sv, part.end - 4);
}

}  // namespace

std::optional<MediaHeader> read_picture_header(std::istream& file) {
  MediaHeader header{.is_still = true};
  if (is_tiff(file)) {
    constexpr std::uint16_t width = 256, height = 257, xmp = 700;
    constexpr std::size_t longest_xmp = 256 << 10;
    TiffDirectory image = read_tiff_tags(file, 0, longest_xmp).image;
    header.add_track(image[width].dword(0), image[height].dword(0));
    header.sphere = parse_sphere_xml(image[xmp].value);
    return header;
  }
  const std::vector<Part> parts = read_picture_parts(file);
  for (const Part& part : parts) read_picture_part(file, part, header);
  return parts.empty() ? std::nullopt : std::optional(header);
}

}  // namespace seamline::recordings

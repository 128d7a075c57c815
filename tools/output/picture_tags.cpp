#include "tools/output/picture_tags.h"

#include <zlib.h>

#include <sstream>
#include <stdexcept>

#include "tools/output/file_parts.h"
#include "tools/tags/exif.h"

namespace seamline::output {
namespace {

using namespace std::string_literals;

std::string app1_segment(const std::string& body) {
  if (2 + body.size() > UINT16_MAX) throw std::runtime_error("a JPEG image takes 64 KiB of them");
  return "\xFF\xE1" + big_endian(2 + body.size(), 2) + body;
}

std::string png_chunk(const std::string& type_and_body) {
  const uLong sum =
      crc32_z(0, reinterpret_cast<const Bytef*>(type_and_body.data()), type_and_body.size());
  return big_endian(type_and_body.size() - 4, 4) + type_and_body + big_endian(sum, 4);
}

void tag_tiff(std::string& picture, TiffTags exif, const std::string& xmp) {
  constexpr std::uint16_t xmp_tag = 700;
  std::istringstream file(std::move(picture));
  exif.image.merge(read_tiff_tags(file, 0).image);
  picture = std::move(file).str();
  if (!xmp.empty()) exif.image[xmp_tag] = {TiffType::byte, xmp};
  append_tiff_tags(picture, std::move(exif));
}

}  // namespace

void tag_picture(std::string& picture, Size size, const tags::Capture& capture,
                 const std::string& xmp) {
  if (picture.starts_with("ply")) return;  // A point cloud has no place for them.
  TiffTags exif = tags::exif_of(capture);
  if (picture.starts_with("II")) {
    tag_tiff(picture, std::move(exif), xmp);
    return;
  }
  const bool is_png = picture.starts_with("\x89PNG");
  if (!is_png) tags::add_jpeg_fields(exif, size.width, size.height);
  std::string block(tiff_header);
  append_tiff_tags(block, std::move(exif));
  if (is_png) {
    constexpr std::size_t signature_and_header = 8 + 25;
    picture.insert(signature_and_header,
                   png_chunk("eXIf" + block) +
                       (xmp.empty() ? "" : png_chunk("iTXtXML:com.adobe.xmp\0\0\0\0\0"s + xmp)));
  } else {
    // After JFIF's segment, which must be the first.
    picture.insert(4 + from_big_endian(picture.substr(4, 2)),
                   app1_segment("Exif\0\0"s + block) +
                       (xmp.empty() ? "" : app1_segment("http://ns.adobe.com/xap/1.0/\0"s + xmp)));
  }
}

}  // namespace seamline::output

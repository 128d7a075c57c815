#include "gst/input/picture_orientation.h"

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

using namespace std::string_view_literals;

/// By EXIF's number, from 1.
constexpr std::array orientation_names{"rotate-0",        "flip-rotate-0",   "rotate-180",
                                       "flip-rotate-180", "flip-rotate-270", "rotate-90",
                                       "flip-rotate-90",  "rotate-270"};

/// 0 past the end.
std::size_t number_at(std::string_view bytes, std::size_t offset, std::size_t size,
                      bool big_endian) {
  std::size_t number = 0;
  for (std::size_t i = 0; i < size && offset + size <= bytes.size(); ++i) {
    number = number << 8 | static_cast<guint8>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return number;
}

/// EXIF has TIFF's layout. PNG and WebP keep it in a chunk.
std::string_view exif_in(std::string_view file) {
  const bool is_png = file.starts_with("\x89PNG");
  if (!is_png && !file.starts_with("RIFF")) return file;
  for (std::size_t chunk = is_png ? 8 : 12; chunk + 8 <= file.size();) {
    const std::size_t size = number_at(file, chunk + (is_png ? 0 : 4), 4, is_png);
    if (is_png ? file.substr(chunk + 4, 4) == "eXIf" : file.substr(chunk, 4) == "EXIF") {
      const std::string_view exif = file.substr(chunk + 8, size);
      return exif.substr(exif.starts_with("Exif\0\0"sv) ? 6 : 0);
    }
    chunk += 8 + size + (is_png ? 4 : size % 2);
  }
  return {};
}

/// Where the lowest byte of the orientation is.
std::optional<std::size_t> find_orientation(std::string_view file) {
  constexpr std::size_t orientation_tag = 0x0112;
  constexpr std::size_t type_long = 4;
  constexpr std::size_t entry_bytes = 12;
  const std::string_view exif = exif_in(file);
  const bool big_endian = exif.starts_with("MM\0*"sv);
  if (!big_endian && !exif.starts_with("II*\0"sv)) return std::nullopt;
  const std::size_t directory = number_at(exif, 4, 4, big_endian);
  for (std::size_t i = 0; i < number_at(exif, directory, 2, big_endian); ++i) {
    const std::size_t entry = directory + 2 + i * entry_bytes;
    if (entry + entry_bytes > exif.size()) break;
    if (number_at(exif, entry, 2, big_endian) != orientation_tag) continue;
    const std::size_t size = number_at(exif, entry + 2, 2, big_endian) == type_long ? 4 : 2;
    return exif.data() - file.data() + entry + 8 + (big_endian ? size - 1 : 0);
  }
  return std::nullopt;
}

}  // namespace

void tag_orientation_of_pictures(GstPad* pictures) {
  add_probe(pictures, GST_PAD_PROBE_TYPE_BUFFER, [](GstPad* pad, GstPadProbeInfo* info) {
    GstMapInfo map;
    if (!gst_buffer_map(GST_PAD_PROBE_INFO_BUFFER(info), &map, GST_MAP_READ))
      return GST_PAD_PROBE_OK;
    const std::string_view file(reinterpret_cast<const char*>(map.data), map.size);
    const std::optional<std::size_t> place = find_orientation(file);
    const std::size_t orientation = place ? map.data[*place] : 0;
    const bool is_tiff = file.starts_with("II") || file.starts_with("MM");
    gst_buffer_unmap(GST_PAD_PROBE_INFO_BUFFER(info), &map);
    if (!place || orientation < 1 || orientation > orientation_names.size())
      return GST_PAD_PROBE_OK;

    // GdkPixbuf's TIFF loader does the flips of an orientation, but not its quarter turns.
    if (is_tiff) gst_buffer_memset(writable_buffer(info), *place, 1, 1);
    GstTagList* tags =
        gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation_names[orientation - 1], nullptr);
    gst_tag_list_set_scope(tags, GST_TAG_SCOPE_GLOBAL);
    gst_pad_push_event(pad, gst_event_new_tag(tags));
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace seamline::gst

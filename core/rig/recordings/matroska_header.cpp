#include <bit>

#include "core/rig/recordings/part_tree.h"

namespace seamline::recordings {
namespace {

namespace element {
constexpr std::string_view tracks = "\x16\x54\xAE\x6B";
constexpr std::string_view track = "\xAE";
constexpr std::string_view video = "\xE0";
constexpr std::string_view width = "\xB0";
constexpr std::string_view height = "\xBA";
constexpr std::string_view stereo_mode = "\x53\xB8";
constexpr std::string_view projection = "\x76\x70";
constexpr std::string_view projection_type = "\x76\x71";
constexpr std::string_view projection_private = "\x76\x72";
constexpr std::string_view yaw = "\x76\x73";
constexpr std::string_view pitch = "\x76\x74";
constexpr std::string_view roll = "\x76\x75";
}  // namespace element

std::uint64_t integer_in(const PartTree& tree, const Part& parent, std::string_view id) {
  return from_big_endian(tree.bytes(tree.find(parent, {id}), 8));
}

double float_in(const PartTree& tree, const Part& parent, std::string_view id) {
  const std::string bytes = tree.bytes(tree.find(parent, {id}), 8);
  const std::uint64_t bits = from_big_endian(bytes);
  return bytes.size() == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                           : std::bit_cast<double>(bits);
}

LeftEye left_eye_of_mode(std::uint64_t mode) {
  switch (mode) {
    case 0: return LeftEye::whole;
    case 1: return LeftEye::left;
    case 2: return LeftEye::bottom;
    case 3: return LeftEye::top;
    case 11: return LeftEye::right;
    default: return LeftEye::unknown;
  }
}

std::optional<SphereTags> tags_in_video(const PartTree& tree, const Part& video) {
  const Part projection = tree.find(video, {element::projection});
  const std::uint64_t type = integer_in(tree, projection, element::projection_type);
  if (type == 0) return std::nullopt;
  SphereTags tags{.pose = pose_of_v2(float_in(tree, projection, element::yaw),
                                     float_in(tree, projection, element::pitch),
                                     float_in(tree, projection, element::roll)),
                  .left_eye = left_eye_of_mode(integer_in(tree, video, element::stereo_mode))};
  const std::string bounds = tree.bytes(tree.find(projection, {element::projection_private}));
  if (type != 1) {
    tags.projection = type == 2 ? "cubemap" : "mesh";
  } else if (!bounds.empty()) {
    read_equi_bounds(bounds, tags);
  }
  return tags;
}

}  // namespace

std::optional<MediaHeader> read_matroska_header(std::istream& file) {
  if (read_bytes(file, 0, ebml_header_id.size()) != ebml_header_id) return std::nullopt;
  const PartTree tree(file, read_ebml_element);
  MediaHeader header;
  const Part tracks = tree.find({.end = byte_count(file)}, {ebml_segment_id, element::tracks});
  for (const Part& track : tree.children(tracks)) {
    // A checksum and padding lie between the tracks, and hold no elements.
    const Part video = track.type == element::track ? tree.find(track, {element::video}) : Part{};
    if (!video.type.empty() && header.add_track(integer_in(tree, video, element::width),
                                                integer_in(tree, video, element::height))) {
      header.sphere = tags_in_video(tree, video);
    }
  }
  return header;
}

}  // namespace seamline::recordings

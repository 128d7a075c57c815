#include <array>
#include <span>

#include "core/rig/recordings/part_tree.h"

namespace seamline::recordings {
namespace {

constexpr std::string_view spherical_v1_uuid =
    "\xFF\xCC\x82\x63\xF8\x55\x4A\x93\x88\x14\x58\x7A\x02\x52\x1F\xDD";
constexpr std::string_view xmp_uuid =
    "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC";

std::optional<SphereTags> tags_in_uuid(const PartTree& tree, const std::vector<Part>& boxes,
                                       std::string_view uuid) {
  for (const Part& box : boxes) {
    if (box.type != "uuid" || tree.bytes(box, uuid.size()) != uuid) continue;
    return parse_sphere_xml(tree.bytes(box).substr(uuid.size()));
  }
  return std::nullopt;
}

std::optional<SphereTags> tags_in_sv3d(const PartTree& tree, const Part& extensions) {
  const Part projection = tree.find(extensions, {"sv3d", "proj"});
  if (projection.type.empty()) return std::nullopt;
  const Part pose = tree.find(projection, {"prhd"});
  const auto degrees = [&](int word) {
    return 0x1p-16 * static_cast<std::int32_t>(tree.number(pose, 4 * word, 4));
  };
  SphereTags tags{.pose = pose_of_v2(degrees(1), degrees(2), degrees(3))};
  if (const Part equi = tree.find(projection, {"equi"}); !equi.type.empty()) {
    read_equi_bounds(tree.bytes(equi), tags);
  } else {
    tags.projection = tree.find(projection, {"cbmp"}).type.empty() ? "mesh" : "cubemap";
  }
  return tags;
}

void read_movie_track(const PartTree& tree, const Part& track, MediaHeader& header) {
  constexpr int version_and_count = 8;
  constexpr int visual_entry_fields = 78;
  if (!tree.bytes(tree.find(track, {"mdia", "hdlr"}), 12).ends_with("vide")) return;
  const auto entries =
      tree.children(tree.find(track, {"mdia", "minf", "stbl", "stsd"}), version_and_count);
  if (entries.empty()) return;
  const Part& entry = entries[0];
  if (!header.add_track(tree.number(entry, 24, 2), tree.number(entry, 26, 2))) return;

  const Part extensions{.body = entry.body + visual_entry_fields, .end = entry.end};
  header.sphere = tags_in_sv3d(tree, extensions);
  if (!header.sphere) header.sphere = tags_in_uuid(tree, tree.children(track), spherical_v1_uuid);
  const Part stereo = tree.find(extensions, {"st3d"});
  if (!header.sphere || stereo.type.empty()) return;
  constexpr std::array eyes{LeftEye::whole, LeftEye::top, LeftEye::left, LeftEye::unknown,
                            LeftEye::right};
  const std::uint64_t mode = tree.number(stereo, 4, 1);
  header.sphere->left_eye = mode < eyes.size() ? eyes[mode] : LeftEye::unknown;
}

/// Zeros are padding. `inst` is the box in which later Insta360 cameras put their trailer.
bool has_loose_end(std::istream& file, const std::vector<Part>& boxes) {
  const auto is_foreign = [](const Part& box) {
    return box.type == "inst" ||
           std::ranges::any_of(box.type, [](char c) { return c < ' ' || c > '~'; });
  };
  const std::span movie(boxes.begin(), std::ranges::find_if(boxes, is_foreign));
  const auto has = [&](const char* type) {
    return std::ranges::count(movie, type, &Part::type) > 0;
  };
  return has("moov") && has("mdat") &&
         read_bytes(file, movie.back().end, 4096).find_first_not_of('\0') != std::string::npos;
}

}  // namespace

std::optional<MediaHeader> read_movie_header(std::istream& file) {
  constexpr std::array<std::string_view, 6> openings{"ftyp", "moov", "mdat",
                                                     "wide", "free", "skip"};
  const std::uint64_t size = byte_count(file);
  const auto first = read_box(file, 0, size);
  // Text may hold such a word too, but then its first four bytes are no size within the file.
  if (!first || first->end > size || std::ranges::count(openings, first->type) == 0) {
    return std::nullopt;
  }
  const PartTree tree(file, read_box);
  const std::vector<Part> boxes = tree.children({.end = size});
  const Part movie = tree.find({.end = size}, {"moov"});
  MediaHeader header{.has_loose_end = has_loose_end(file, boxes)};
  for (const Part& track : tree.children(movie)) {
    if (track.type == "trak") read_movie_track(tree, track, header);
  }
  if (!header.sphere) header.sphere = tags_in_uuid(tree, boxes, xmp_uuid);
  if (!header.sphere)
    header.sphere = parse_sphere_xml(tree.bytes(tree.find(movie, {"udta", "XMP_"})));
  return header;
}

}  // namespace seamline::recordings

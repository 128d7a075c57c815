#include "tools/output/spherical.h"

#include <stdexcept>
#include <vector>

#include "tools/output/file_parts.h"
#include "tools/output/xmp.h"

namespace seamline::output {
namespace {

using namespace std::string_literals;

/// A version and flags, and the share of the sphere that is left out above, below, left and right.
std::string projection_bounds(const SphereArea& area) {
  const auto share = [](std::uint64_t pixels, int full) {
    return big_endian((pixels << 32) / full, 4);
  };
  return big_endian(0, 4) + share(area.top, area.full.height) +
         share(area.full.height - area.top - area.size.height, area.full.height) +
         share(area.left, area.full.width) +
         share(area.full.width - area.left - area.size.width, area.full.width);
}

/// The zeros are each box's version and flags, and a level pose.
std::string spherical_v2_box(const SphereArea& area) {
  const auto zeros = [](int words) { return std::string(4 * words, '\0'); };
  return make_box("sv3d", make_box("svhd", zeros(1) + "Seamline\0"s) +
                              make_box("proj", make_box("prhd", zeros(1 + 3)) +
                                                   make_box("equi", projection_bounds(area))));
}

using XmlFields = std::vector<std::pair<std::string, std::string>>;

/// Both XML forms name the software, the projection and the cropped area.
std::string sphere_xml(const std::string& prefix, XmlFields fields, const SphereArea& area) {
  fields.insert(fields.end(), {{"StitchingSoftware", "Seamline"},
                               {"ProjectionType", "equirectangular"},
                               {"CroppedAreaLeftPixels", std::to_string(area.left)},
                               {"CroppedAreaTopPixels", std::to_string(area.top)},
                               {"CroppedAreaImageWidthPixels", std::to_string(area.size.width)},
                               {"CroppedAreaImageHeightPixels", std::to_string(area.size.height)},
                               {"FullPanoWidthPixels", std::to_string(area.full.width)},
                               {"FullPanoHeightPixels", std::to_string(area.full.height)}});
  std::string xml;
  for (const auto& [name, value] : fields) {
    const std::string tag = (prefix + ':').append(name) + '>';
    xml.append("<").append(tag).append(value).append("</").append(tag);
  }
  return xml;
}

std::string spherical_v1_box(const SphereArea& area) {
  const std::string uuid = big_endian(0xffcc8263'f855'4a93, 8) + big_endian(0x8814'587a02521fdd, 8);
  return make_box(
      "uuid", uuid + R"(<?xml version="1.0"?><rdf:SphericalVideo )" + rdf_namespace +
                  R"( xmlns:GSpherical="http://ns.google.com/videos/1.0/spherical/">)" +
                  sphere_xml("GSpherical", {{"Spherical", "true"}, {"Stitched", "true"}}, area) +
                  "</rdf:SphericalVideo>");
}

void expect_room(bool holds) {
  if (!holds) throw std::runtime_error("the header has no room for it");
}

/// Puts a new box at `place`, which is inside each of `around`.
void insert_box(PartEditor& movie, const std::vector<Part>& around, std::uint64_t place,
                const std::string& bytes) {
  movie.insert(place, bytes);
  for (const Part& part : around) {
    movie.write(part.start, big_endian(part.end - part.start + bytes.size(), 4));
  }
}

/// The boxes from the video's `trak` down to the description of its samples.
std::vector<Part> way_to_video_entry(PartEditor& movie) {
  const Part track = movie.track_with("vmhd");
  const Part media = movie.first(track, "mdia");
  const Part information = movie.first(media, "minf");
  const Part tables = movie.first(information, "stbl");
  const Part descriptions = movie.first(tables, "stsd");
  constexpr int version_and_count = 8;
  const Part entry = movie.first(descriptions, "", version_and_count);
  return {track, media, information, tables, descriptions, entry};
}

}  // namespace

void mark_mp4_as_sphere(std::string& header, const SphereArea& area) {
  const std::string v1 = spherical_v1_box(area);
  const std::string v2 = spherical_v2_box(area);
  PartEditor movie(header, read_box);
  const Part padding = movie.first(movie.first(movie.whole(), "moov"), "free");
  expect_room(padding.end - padding.body >= v1.size() + v2.size());
  const std::string rest(padding.end - padding.body - v1.size() - v2.size(), '\0');
  const std::vector<Part> way = way_to_video_entry(movie);
  const Part& track = way.front();
  expect_room(track.end <= padding.start);
  // V2 belongs after the codec's own box, which is the first, and before optional ones.
  constexpr int visual_entry_fields = 78;
  const std::uint64_t after_codec = movie.first(way.back(), "", visual_entry_fields).end;
  // The size that `moov` states is right again once both boxes are in.
  movie.replace(padding, make_box("free", rest));
  insert_box(movie, way, after_codec, v2);
  const Part grown{.start = track.start, .end = track.end + v2.size()};
  insert_box(movie, {grown}, grown.end, v1);
  header = movie.bytes();
}

void mark_matroska_as_sphere(std::string& header, const SphereArea& area) {
  constexpr std::string_view tracks_id = "\x16\x54\xAE\x6B";
  constexpr std::string_view track_id = "\xAE";
  constexpr std::string_view video_id = "\xE0";
  constexpr std::string_view name_id = "\x53\x6E";
  constexpr std::string_view version_id = "\x42\x87";
  constexpr std::string_view projection_id = "\x76\x70";
  constexpr std::string_view projection_type_id = "\x76\x71";
  constexpr std::string_view projection_private_id = "\x76\x72";
  constexpr std::string_view void_id = "\xEC";
  const auto element = [](std::string_view id, const std::string& body, int width = 1) {
    return std::string(id) + big_endian(std::uint64_t{1} << 7 * width | body.size(), width) + body;
  };

  PartEditor file(header, read_ebml_element);
  if (header.starts_with(ebml_header_id)) {
    // Projection came with version 4. The version that a reader needs stays as it is.
    header[file.first(file.first(file.whole(), ebml_header_id), version_id).end - 1] = 4;
    return;
  }
  const std::string projection =
      element(projection_id,
              element(projection_type_id, "\x01") +
                  (area.is_whole() ? "" : element(projection_private_id, projection_bounds(area))));
  const Part tracks = file.first(file.first(file.whole(), ebml_segment_id), tracks_id);
  for (const Part& track : file.all(tracks, track_id)) {
    if (file.all(track, video_id).empty()) continue;
    std::string body;
    for (const Part& part : file.all(track, "")) {
      if (part.type == name_id) continue;
      body += part.type == video_id
                  ? element(video_id, file.read(part.body, part.end) + projection, 2)
                  : file.read(part.start, part.end);
    }
    const std::size_t room = track.end - track.body;
    expect_room(body.size() + 3 <= room);
    header.replace(track.body, room,
                   body + element(void_id, std::string(room - body.size() - 3, '\0'), 2));
    return;
  }
  expect_room(false);
}

std::string photo_sphere_xmp(const SphereArea& area) {
  return R"(<rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/">)" +
         sphere_xml("GPano", {{"UsePanoramaViewer", "True"}}, area) + "</rdf:Description>";
}

}  // namespace seamline::output

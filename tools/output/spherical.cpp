#include "tools/output/spherical.h"

#include <stdexcept>
#include <vector>

#include "tools/output/file_parts.h"

namespace seamline::output {
namespace {

using namespace std::string_literals;

std::string box(const char* type, const std::string& body) {
  return big_endian(8 + body.size(), 4) + type + body;
}

/// The zeros are each box's version and flags, a level pose, and no crop on any side.
std::string spherical_v2_box() {
  const auto zeros = [](int words) { return std::string(4 * words, '\0'); };
  return box("sv3d", box("svhd", zeros(1) + "Seamline\0"s) +
                         box("proj", box("prhd", zeros(1 + 3)) + box("equi", zeros(1 + 4))));
}

using XmlFields = std::vector<std::pair<std::string, std::string>>;

/// Both XML forms name the software and the projection, and say that nothing is cropped.
std::string sphere_xml(const std::string& prefix, XmlFields fields, int width, int height) {
  fields.insert(fields.end(), {{"StitchingSoftware", "Seamline"},
                               {"ProjectionType", "equirectangular"},
                               {"CroppedAreaLeftPixels", "0"},
                               {"CroppedAreaTopPixels", "0"},
                               {"CroppedAreaImageWidthPixels", std::to_string(width)},
                               {"CroppedAreaImageHeightPixels", std::to_string(height)},
                               {"FullPanoWidthPixels", std::to_string(width)},
                               {"FullPanoHeightPixels", std::to_string(height)}});
  std::string xml;
  for (const auto& [name, value] : fields) {
    const std::string tag = (prefix + ':').append(name) + '>';
    xml.append("<").append(tag).append(value).append("</").append(tag);
  }
  return xml;
}

constexpr const char* rdf_namespace = R"(xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#")";

std::string spherical_v1_box(int width, int height) {
  const std::string uuid = big_endian(0xffcc8263'f855'4a93, 8) + big_endian(0x8814'587a02521fdd, 8);
  return box("uuid", uuid + R"(<?xml version="1.0"?><rdf:SphericalVideo )" + rdf_namespace +
                         R"( xmlns:GSpherical="http://ns.google.com/videos/1.0/spherical/">)" +
                         sphere_xml("GSpherical", {{"Spherical", "true"}, {"Stitched", "true"}},
                                    width, height) +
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

void mark_mp4_as_sphere(std::string& header, Size size) {
  const std::string v1 = spherical_v1_box(size.width, size.height);
  const std::string v2 = spherical_v2_box();
  PartEditor movie(header, read_box);
  const Part padding = movie.first(movie.first(movie.whole(), "moov"), "udta");
  expect_room(padding.end - padding.body >= v1.size() + v2.size());
  const std::string rest(padding.end - padding.body - v1.size() - v2.size(), '\0');
  const std::vector<Part> way = way_to_video_entry(movie);
  const Part& track = way.front();
  expect_room(track.end <= padding.start);
  // V2 belongs after the codec's own box, which is the first, and before optional ones.
  constexpr int visual_entry_fields = 78;
  const std::uint64_t after_codec = movie.first(way.back(), "", visual_entry_fields).end;
  // The size that `moov` states is right again once both boxes are in.
  movie.replace(padding, box("free", rest));
  insert_box(movie, way, after_codec, v2);
  const Part grown{.start = track.start, .end = track.end + v2.size()};
  insert_box(movie, {grown}, grown.end, v1);
  header = movie.bytes();
}

void mark_matroska_as_sphere(std::string& header, Size /*size*/) {
  constexpr std::string_view tracks_id = "\x16\x54\xAE\x6B";
  constexpr std::string_view track_id = "\xAE";
  constexpr std::string_view video_id = "\xE0";
  constexpr std::string_view version_id = "\x42\x87";
  // A Projection that holds a ProjectionType of 1. The defaults are a whole, level sphere.
  constexpr std::string_view projection = "\x76\x70\x84\x76\x71\x81\x01";
  const auto head = [](std::string_view id, std::uint64_t size, int width) {
    return std::string(id) + big_endian(std::uint64_t{1} << 7 * width | size, width);
  };

  PartEditor file(header, read_ebml_element);
  if (header.starts_with(ebml_header_id)) {
    // Projection came with version 4. The version that a reader needs stays as it is.
    header[file.first(file.first(file.whole(), ebml_header_id), version_id).end - 1] = 4;
    return;
  }
  const Part tracks = file.first(file.first(file.whole(), ebml_segment_id), tracks_id);
  for (const Part& track : file.all(tracks, track_id)) {
    for (const Part& video : file.all(track, video_id)) {
      // matroskamux spends 8 bytes on each of these two sizes. With 4 and 5 the Projection fits.
      std::string body = file.read(track.body, video.start);
      body += head(video_id, video.end - video.body + projection.size(), 5);
      body += file.read(video.body, video.end).append(projection);
      body += file.read(video.end, track.end);
      const std::string changed = head(track_id, body.size(), 4) + body;
      expect_room(changed.size() == track.end - track.start);
      header.replace(track.start, changed.size(), changed);
      return;
    }
  }
  expect_room(false);
}

void mark_jpeg_as_sphere(std::string& picture, Size size) {
  const std::string xmp =
      "http://ns.adobe.com/xap/1.0/\0"s + R"(<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF )" +
      rdf_namespace +
      R"(><rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/">)" +
      sphere_xml("GPano", {{"UsePanoramaViewer", "True"}}, size.width, size.height) +
      "</rdf:Description></rdf:RDF></x:xmpmeta>";
  // The segment goes after JFIF's, which must be the first.
  expect_room(picture.size() > 4 + 255 && picture.starts_with("\xFF\xD8\xFF\xE0\0"s));
  picture.insert(4 + static_cast<unsigned char>(picture[5]),
                 "\xFF\xE1" + big_endian(2 + xmp.size(), 2) + xmp);
}

}  // namespace seamline::output

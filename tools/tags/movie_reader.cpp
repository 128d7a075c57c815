#include "tools/tags/movie_reader.h"

#include <algorithm>
#include <sstream>

#include "core/rig/recordings/part_tree.h"
#include "gst/gobject/owned.h"

namespace seamline::tags {
namespace {

using recordings::PartTree;

/// Texts, by their names in lower case with no prefix such as "com.apple.quicktime.".
using Texts = std::map<std::string, std::string>;

constexpr std::uint64_t longest_text = 256;

void add_text(Texts& texts, const std::string& name, const std::string& text) {
  const std::string key = gst::take_string(g_ascii_strdown(name.c_str(), -1));
  texts.emplace(key.substr(key.rfind('.') + 1), text);
}

/// ISO 6709, as in "+48.8577+002.2950+035.000/".
std::optional<Place> place_in(const std::string& text) {
  std::istringstream numbers(text);
  Place place{};
  if (!(numbers >> place.latitude >> place.longitude)) return std::nullopt;
  if (double altitude = 0; numbers >> altitude) place.altitude = altitude;
  return place;
}

std::optional<Timecode> timecode_in(const std::string& text) {
  std::istringstream fields(text);
  Timecode code;
  char mark = 0;
  fields >> code.hours >> mark >> code.minutes >> mark >> code.seconds >> mark >> code.frames;
  code.drops_frames = mark != ':';
  return fields ? std::optional(code) : std::nullopt;
}

/// Tags that a person or a phone has set count for more than the header's own fields.
void apply_texts(Texts texts, Capture& capture) {
  const auto first_of = [&](std::initializer_list<const char*> names) {
    const auto* found =
        std::ranges::find_if(names, [&](const char* name) { return texts.contains(name); });
    return found != names.end() ? texts[*found] : "";
  };
  capture.make = first_of({"make", "manufacturer", "\251mak"});
  capture.model = first_of({"model", "\251mod", "\251mdl"});
  if (const auto date = Date::from_text(first_of({"creationdate", "\251day"}))) capture.date = date;
  if (const auto place = place_in(first_of({"iso6709", "location", "\251xyz"})))
    capture.place = place;
  if (const auto code = timecode_in(first_of({"timecode"})); !capture.timecode)
    capture.timecode = code;
}

/// Without its first bytes.
Part rest_of(Part part, std::uint64_t skip) {
  part.body = std::min(part.body + skip, part.end);
  return part;
}

/// A `meta` box lists items, which are named by their types or by their numbers among its `keys`.
void add_items(const PartTree& movie, const Part& meta, Texts& texts) {
  // MP4's has a version and flags, and QuickTime's has none.
  const Part boxes = rest_of(meta, movie.number(meta, 0, 4) == 0 ? 4 : 0);
  const std::vector<Part> keys = movie.children(movie.find(boxes, {"keys"}), 8);
  for (const Part& item : movie.children(movie.find(boxes, {"ilst"}))) {
    const std::uint64_t index = from_big_endian(item.type) - 1;
    add_text(texts, index < keys.size() ? movie.bytes(keys[index], longest_text) : item.type,
             movie.bytes(rest_of(movie.find(item, {"data"}), 8), longest_text));
  }
}

/// 3GPP's: a language, a name and a role, and then three numbers in 16.16 fixed point.
std::optional<Place> place_in_loci(const std::string& body) {
  const std::size_t name_end = body.find('\0', 6);
  if (name_end == std::string::npos || body.size() < name_end + 14) return std::nullopt;
  const auto number = [&](std::size_t index) {
    return static_cast<std::int32_t>(from_big_endian(body.substr(name_end + 2 + 4 * index, 4))) /
           65536.0;
  };
  return Place{number(1), number(0), number(2) != 0 ? std::optional(number(2)) : std::nullopt};
}

/// The track's first sample counts the frames since midnight.
std::optional<Timecode> timecode_of_track(const PartTree& movie, const Part& track) {
  const Part tables = movie.find(track, {"mdia", "minf", "stbl"});
  const Part entry = movie.find(rest_of(movie.find(tables, {"stsd"}), 8), {"tmcd"});
  const std::uint64_t timescale = movie.number(entry, 16, 4);
  const std::uint64_t duration = movie.number(entry, 20, 4);
  auto rate = static_cast<int>(movie.number(entry, 24, 1));
  const std::uint64_t sample = std::max(movie.number(movie.find(tables, {"stco"}), 8, 4),
                                        movie.number(movie.find(tables, {"co64"}), 8, 8));
  if (rate == 0 || duration == 0 || sample == 0) return std::nullopt;
  // Some cameras write 29 for 29.97.
  if (timescale % duration != 0 && static_cast<std::uint64_t>(rate) == timescale / duration) ++rate;
  const bool drops = (movie.number(entry, 12, 4) & 1) != 0 && (rate == 30 || rate == 60);
  GstVideoTimeCode code;
  gst_video_time_code_init(
      &code, drops ? 1000 * rate : rate, drops ? 1001 : 1, nullptr,
      drops ? GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME : GST_VIDEO_TIME_CODE_FLAGS_NONE, 0, 0, 0, 0, 0);
  gst_video_time_code_add_frames(
      &code, static_cast<gint64>(movie.number({.body = sample, .end = sample + 4}, 0, 4)));
  return Timecode{static_cast<int>(code.hours),
                  static_cast<int>(code.minutes),
                  static_cast<int>(code.seconds),
                  static_cast<int>(code.frames),
                  rate,
                  drops};
}

Capture capture_in_quicktime(std::istream& file, std::uint64_t size) {
  const PartTree movie(file, read_box);
  const Part moov = movie.find({.end = size}, {"moov"});
  const Part general = movie.find(moov, {"mvhd"});
  const Part user_data = movie.find(moov, {"udta"});
  const std::uint64_t created = movie.number(general, 4, movie.number(general, 0, 1) == 1 ? 8 : 4);
  Capture capture{.date = Date{static_cast<std::int64_t>(created - quicktime_epoch)},
                  .place = place_in_loci(movie.bytes(movie.find(user_data, {"loci"})))};
  for (const Part& track : movie.children(moov)) {
    if (!capture.timecode) capture.timecode = timecode_of_track(movie, track);
  }
  Texts texts;
  add_items(movie, movie.find(moov, {"meta"}), texts);
  add_items(movie, movie.find(user_data, {"meta"}), texts);
  for (const Part& box : movie.children(user_data)) {
    // A length and a language come first.
    if (box.type[0] == '\251')
      add_text(texts, box.type, movie.bytes(rest_of(box, 4), movie.number(box, 0, 2)));
  }
  // Among GoPro's settings: a name, a type, and the length in three bytes.
  const std::string gopro = movie.bytes(movie.find(user_data, {"GPMF"}));
  if (const std::size_t model = gopro.find("MINFc\x01");
      model != std::string::npos && model + 8 < gopro.size()) {
    add_text(texts, "make", "GoPro");
    add_text(texts, "model", gopro.substr(model + 8, from_big_endian(gopro.substr(model + 6, 2))));
  }
  apply_texts(std::move(texts), capture);
  return capture;
}

Capture capture_in_matroska(std::istream& file, std::uint64_t size) {
  constexpr std::string_view info_id = "\x15\x49\xA9\x66";
  constexpr std::string_view date_id = "\x44\x61";
  constexpr std::string_view tags_id = "\x12\x54\xC3\x67";
  constexpr std::string_view name_id = "\x45\xA3";
  constexpr std::string_view text_id = "\x44\x87";
  constexpr std::int64_t year_2001 = 978'307'200;
  // It would take long to pass over all of the frames.
  constexpr std::uint64_t longest_header = 1 << 20;
  const PartTree movie(file, read_ebml_element);
  Part segment = movie.find({.end = size}, {ebml_segment_id});
  segment.end = std::min(segment.end, longest_header);
  Capture capture;
  const auto nanoseconds =
      static_cast<std::int64_t>(movie.number(movie.find(segment, {info_id, date_id}), 0, 8));
  if (nanoseconds != 0) capture.date = Date{year_2001 + nanoseconds / 1'000'000'000};
  Texts texts;
  for (const Part& tag : movie.children(movie.find(segment, {tags_id}))) {
    for (const Part& simple : movie.children(tag))
      add_text(texts, movie.bytes(movie.find(simple, {name_id})),
               movie.bytes(movie.find(simple, {text_id})));
  }
  apply_texts(std::move(texts), capture);
  return capture;
}

}  // namespace

Capture capture_in_movie(std::istream& file, std::uint64_t size) {
  return read_bytes(file, 0, 4) == ebml_header_id ? capture_in_matroska(file, size)
                                                  : capture_in_quicktime(file, size);
}

}  // namespace seamline::tags

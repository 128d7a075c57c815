#include "tools/output/movie_tags.h"

#include <iomanip>
#include <stdexcept>

#include "tools/output/file_parts.h"
#include "tools/tags/movie_reader.h"

namespace seamline::output {
namespace {

std::string text_box(const char* type, const std::string& text) {
  constexpr int undetermined_language = 0x55C4;
  if (text.empty()) return "";
  return make_box(type, big_endian(text.size(), 2) + big_endian(undetermined_language, 2) + text);
}

std::string iso_6709(const tags::Place& place) {
  std::ostringstream text;
  text << std::fixed << std::showpos << std::internal << std::setfill('0') << std::setprecision(6)
       << std::setw(10) << place.latitude << std::setw(11) << place.longitude;
  if (place.altitude) text << std::setprecision(3) << *place.altitude;
  return text.str() + '/';
}

/// The movie, each track and its media say when they were made and changed.
void set_dates(PartEditor& movie, const Part& moov, const tags::Date& date) {
  std::vector<Part> headers{movie.first(moov, "mvhd")};
  for (const Part& track : movie.all(moov, "trak")) {
    headers.push_back(movie.first(track, "tkhd"));
    headers.push_back(movie.first(movie.first(track, "mdia"), "mdhd"));
  }
  for (const Part& header : headers) {
    const std::size_t width = movie.read(header.body, header.body + 1)[0] == 1 ? 8 : 4;
    const std::string time = big_endian(date.seconds + tags::quicktime_epoch, width);
    movie.write(header.body + 4, time + time);
  }
}

}  // namespace

void tag_mp4(std::string& header, const tags::Capture& capture, const std::string& xmp) {
  PartEditor movie(header, read_box);
  const Part moov = movie.first(movie.whole(), "moov");
  std::string boxes = text_box("\251mak", capture.make) + text_box("\251mod", capture.model);
  if (const auto date = capture.frame_date()) {
    set_dates(movie, moov, *date);
    if (date->zone) boxes += text_box("\251day", date->text("%Y-%m-%dT%H:%M:%S%z"));
  }
  if (capture.place) boxes += text_box("\251xyz", iso_6709(*capture.place));
  if (!xmp.empty()) boxes += make_box("XMP_", xmp);
  if (!boxes.empty()) boxes = make_box("udta", boxes);
  const Part room = movie.first(moov, "udta");
  if (room.end - room.body < boxes.size()) throw std::runtime_error("the header has no room");
  movie.replace(room,
                boxes + make_box("free", std::string(room.end - room.body - boxes.size(), '\0')));
  header = movie.bytes();
}

}  // namespace seamline::output

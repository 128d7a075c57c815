#include "tools/output/edit_list.h"

#include <algorithm>

#include "tools/output/file_parts.h"

namespace seamline::output {

void skip_priming(std::string& header, int samples, int sample_rate) {
  PartEditor movie(header, read_box);
  // Version 1 of either box has times of 8 bytes.
  const auto time_width = [&](const Part& box) { return header[box.body] == 1 ? 8 : 4; };
  const auto number = [&](std::uint64_t place, int width) {
    return from_big_endian(movie.read(place, place + width));
  };
  const Part general = movie.first(movie.first(movie.whole(), "moov"), "mvhd");
  const std::uint64_t timescale = number(general.body + 4 + 2 * time_width(general), 4);

  // The last edit is the sound itself: its duration in the movie's timescale, its start in
  // samples, and a rate of 4 bytes.
  const Part edits = movie.first(movie.first(movie.track_with("smhd"), "edts"), "elst");
  const int width = time_width(edits);
  const std::uint64_t edit = edits.end - 4 - 2 * width;
  const std::uint64_t duration = number(edit, width);
  const std::uint64_t skipped = std::min(duration, samples * timescale / sample_rate);
  movie.write(edit, big_endian(duration - skipped, width) + big_endian(samples, width));
  header = movie.bytes();
}

}  // namespace seamline::output

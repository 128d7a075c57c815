#include "tools/steady/movie_samples.h"

#include "core/rig/recordings/part_tree.h"
#include "core/runtime/arguments.h"

namespace seamline::steady {
namespace {

using recordings::PartTree;

/// Reads small pieces that lie near each other with few calls to the system.
class PagedFile {
 public:
  explicit PagedFile(std::istream& file) : file_(file) {}

  /// Good until the next call.
  std::string_view bytes(std::uint64_t start, std::size_t count) {
    constexpr std::size_t page_bytes = 4096;
    if (start < start_ || start - start_ + count > page_.size()) {
      page_ = read_bytes(file_, start_ = start, std::max(count, page_bytes));
      if (page_.size() < count) refuse("it runs past the end of the file");
    }
    return std::string_view(page_).substr(start - start_, count);
  }

 private:
  std::istream& file_;
  std::uint64_t start_ = 0;
  std::string page_;
};

/// The big-endian numbers of a box, in turn, after its version and flags.
class Table {
 public:
  Table(std::istream& file, const Part& box) : file_(file), at_(box.body + 4), end_(box.end) {}

  std::uint64_t next(std::size_t width = 4) {
    if (at_ + width > end_) refuse("a table of its track is too short");
    at_ += width;
    return from_big_endian(file_.bytes(at_ - width, width));
  }

 private:
  PagedFile file_;
  std::uint64_t at_;
  std::uint64_t end_;
};

double timescale_in(const PartTree& movie, const Part& header) {
  const std::uint64_t scale = movie.number(header, movie.number(header, 0, 1) == 1 ? 20 : 12, 4);
  if (scale == 0) refuse("its track has no timescale");
  return static_cast<double>(scale);
}

/// When the media's time 0 is shown: after any empty edits, less the start of the first real one.
double start_of(const PartTree& movie, const Part& moov, const Part& track, double timescale) {
  constexpr std::uint64_t most_empty_edits = 16;
  const Part edits = movie.find(track, {"edts", "elst"});
  const std::size_t width = movie.number(edits, 0, 1) == 1 ? 8 : 4;
  double start = 0;
  for (std::size_t i = 0; i < std::min(movie.number(edits, 4, 4), most_empty_edits); ++i) {
    const std::size_t at = 8 + i * (2 * width + 4);
    const std::uint64_t media_time = movie.number(edits, at + width, width);
    if (media_time >> (8 * width - 1) == 0)
      return start - static_cast<double>(media_time) / timescale;
    start += static_cast<double>(movie.number(edits, at, width)) /
             timescale_in(movie, movie.find(moov, {"mvhd"}));
  }
  return start;
}

/// Where each sample starts: `stsc` has runs of chunks with the same count of samples.
class SamplePlaces {
 public:
  SamplePlaces(std::istream& file, const PartTree& movie, const Part& tables)
      : width_(movie.find(tables, {"co64"}).end != 0 ? 8 : 4),
        chunks_(file, movie.find(tables, {width_ == 8 ? "co64" : "stco"})),
        runs_(file, movie.find(tables, {"stsc"})),
        runs_left_(runs_.next()),
        next_run_(runs_.next()) {
    chunks_.next();
  }

  std::uint64_t next(std::uint64_t size) {
    while (left_in_chunk_ == 0) {
      place_ = chunks_.next(width_);
      if (++chunk_ >= next_run_ && runs_left_ > 0) {
        samples_in_chunk_ = runs_.next();
        runs_.next();
        if (--runs_left_ > 0) next_run_ = runs_.next();
      }
      left_in_chunk_ = samples_in_chunk_;
    }
    --left_in_chunk_;
    if (place_ >> 62 != 0) refuse("it runs past the end of the file");
    return (place_ += size) - size;
  }

 private:
  std::size_t width_;
  Table chunks_;
  Table runs_;
  std::uint64_t runs_left_;
  std::uint64_t next_run_;  ///< Its first chunk, from 1.
  std::uint64_t chunk_ = 0;
  std::uint64_t samples_in_chunk_ = 0;
  std::uint64_t left_in_chunk_ = 0;
  std::uint64_t place_ = 0;
};

}  // namespace

bool read_movie_samples(std::istream& file, std::string_view entry_type,
                        const std::function<void(const MovieSample&)>& on_sample) {
  const PartTree movie(file, read_box);
  std::uint64_t bytes_left = byte_count(file);
  const Part moov = movie.find({.end = bytes_left}, {"moov"});
  for (const Part& track : movie.children(moov)) {
    const Part tables = movie.find(track, {"mdia", "minf", "stbl"});
    const std::vector<Part> entries = movie.children(movie.find(tables, {"stsd"}), 8);
    if (track.type != "trak" || entries.empty() || entries[0].type != entry_type) continue;

    Table sizes(file, movie.find(tables, {"stsz"}));
    const std::uint64_t common_size = sizes.next();
    std::uint64_t count = sizes.next();
    if (count == 0) continue;
    const double timescale = timescale_in(movie, movie.find(track, {"mdia", "mdhd"}));
    const double start = start_of(movie, moov, track, timescale);
    SamplePlaces places(file, movie, tables);
    Table durations(file, movie.find(tables, {"stts"}));
    durations.next();
    PagedFile media(file);
    for (std::uint64_t ticks = 0, run = 0, duration = 0; count > 0; --count, --run) {
      while (run == 0) {
        run = durations.next();
        duration = durations.next();
      }
      const std::uint64_t size = common_size != 0 ? common_size : sizes.next();
      if (size > recordings::largest_tag) refuse("a sample is past the limit of 4 MiB");
      if (size > bytes_left) refuse("its samples are larger than the file");
      bytes_left -= size;
      on_sample({start + static_cast<double>(ticks) / timescale,
                 static_cast<double>(duration) / timescale, media.bytes(places.next(size), size)});
      ticks += duration;
    }
    return true;
  }
  return false;
}

}  // namespace seamline::steady

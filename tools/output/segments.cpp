#include "tools/output/segments.h"

#include "tools/output/packet_file.h"

namespace seamline::output {
namespace {

/// Cards and sticks with FAT32 take no file of 4 GiB.
constexpr std::uint64_t most_segment_bytes = std::uint64_t{2} << 30;
/// With less, a recording that has filled the disk would only leave more scraps on it.
constexpr std::uintmax_t room_to_resume = 32 << 20;

void check_room(const std::filesystem::path& folder) {
  std::error_code unknown;
  if (space(folder, unknown).available < room_to_resume)
    throw std::runtime_error("The disk is full. The recording goes on once there is room");
}

void write_segments(const Segments& segments, LiveOutput::Attempt& attempt) {
  Segments::File place;
  std::optional<PacketFile> file;
  while (attempt.is_wanted()) {
    const auto packet = attempt.next();
    if (!packet) continue;
    // A key frame may come a little early, by the rounding of times.
    constexpr std::chrono::milliseconds slack{50};
    if (!file || (packet->is_key_frame && (file->length_at(*packet) + slack >= segments.length ||
                                           file->bytes() >= most_segment_bytes))) {
      if (file) file->close();
      place = segments.next_file();
      file.emplace(place.destination, *packet, attempt.has_sound());
    }
    file->add(*packet);
    attempt.count(*packet);
  }
  if (file) file->close();
}

}  // namespace

void record_segments(const Segments& segments, LiveOutput::Attempt& attempt) {
  if (attempt.follows_failure()) check_room(segments.folder);
  try {
    write_segments(segments, attempt);
  } catch (const std::exception&) {
    check_room(segments.folder);
    throw;
  }
}

}  // namespace seamline::output

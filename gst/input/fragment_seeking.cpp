// The boxes are those of ISO/IEC 14496-12. A box's place here is that of its type.
#include "gst/input/fragment_seeking.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "core/runtime/container_parts.h"
#include "gst/input/pulled_boxes.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

using namespace std::string_view_literals;

/// Bytes past the end are left out.
std::uint64_t number_at(std::string_view bytes, std::size_t place, std::size_t size) {
  return from_big_endian(bytes.substr(std::min(place, bytes.size()), size));
}

/// Of the box's times and offsets, which depends on its version.
std::size_t field_size(std::string_view bytes, std::size_t box) {
  return number_at(bytes, box + 4, 1) == 1 ? 8 : 4;
}

/// Of a tfra box, in its track's timescale.
std::uint64_t last_time_in(std::string_view index, std::size_t box) {
  const std::uint64_t sizes = number_at(index, box + 12, 4);
  const std::uint64_t entries = number_at(index, box + 16, 4);
  const std::size_t field = field_size(index, box);
  const std::size_t entry = 2 * field + (sizes & 3U) + (sizes >> 2U & 3U) + (sizes >> 4U & 3U) + 3;
  return entries > 0 ? number_at(index, box + 20 + (entries - 1) * entry, field) : 0;
}

class FragmentedFile {
 public:
  explicit FragmentedFile(std::function<void(std::int64_t)> note_time)
      : note_time_(std::move(note_time)) {}

  GstPadProbeReturn take_box(GstPad* /*pad*/, GstPadProbeInfo* info) {
    const std::string movie = pulled_box(info, "moov");
    if (movie.find("mvex\0\0"sv) != std::string::npos) open_tracks(movie, info);
    hide_index(pulled_box(info, "mfra"), info);
    return GST_PAD_PROBE_OK;
  }

 private:
  /// A track that states the length of its first fragment can be sought only as far as it has been
  /// read. With a length of 0 instead, qtdemux would lose that fragment's presentation times.
  void open_tracks(std::string_view movie, GstPadProbeInfo* info) {
    const auto after_dates = [&](std::size_t box) { return box + 8 + 2 * field_size(movie, box); };
    for (const std::size_t track : boxes_in(movie, "tkhd")) {
      const std::size_t media = movie.find("mdhd", track);
      if (media == std::string_view::npos) return;
      timescales_[number_at(movie, after_dates(track), 4)] =
          number_at(movie, after_dates(media), 4);
      const std::size_t length = after_dates(media) + 4;
      const std::size_t size = field_size(movie, media);
      const std::size_t low_bytes = std::min<std::size_t>(size, 5);
      if (number_at(movie, length, size) > 0)
        gst_buffer_memset(writable_buffer(info), length + size - low_bytes, 0xFF, low_bytes);
    }
  }

  void hide_index(std::string_view index, GstPadProbeInfo* info) {
    for (const std::size_t box : boxes_in(index, "tfra")) {
      if (const std::uint64_t timescale = timescales_[number_at(index, box + 8, 4)]) {
        note_time_(static_cast<std::int64_t>(
            gst_util_uint64_scale(last_time_in(index, box), GST_SECOND, timescale)));
      }
      gst_buffer_fill(writable_buffer(info), box, "free", 4);
    }
  }

  std::function<void(std::int64_t)> note_time_;
  std::map<std::uint64_t, std::uint64_t> timescales_;  ///< By the tracks' IDs.
};

}  // namespace

void seek_by_fragments(GstElement* demuxer, std::function<void(std::int64_t)> note_time) {
  add_probe(static_pad(demuxer, "sink"), GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BUFFER,
            std::bind_front(&FragmentedFile::take_box,
                            std::make_shared<FragmentedFile>(std::move(note_time))));
}

}  // namespace seamline::gst

#include "gst/input/quicktime.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gst/input/fragment_seeking.h"
#include "gst/input/pulled_boxes.h"
#include "gst/input/seek_overrun.h"
#include "gst/input/seekability.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

using namespace std::string_view_literals;

/// Where a version of a box has its duration.
struct DurationField {
  std::string_view signature;  ///< How the box starts.
  std::size_t offset;
  std::size_t bytes;
};

constexpr std::array movie_headers{DurationField{"\0\0\0\x6Cmvhd\0"sv, 24, 4},
                                   DurationField{"\0\0\0\x78mvhd\1"sv, 32, 8}};
/// Edit lists of one entry.
constexpr std::array single_edits{DurationField{"\0\0\0\034elst\0\0\0\0\0\0\0\1"sv, 16, 4},
                                  DurationField{"\0\0\0\044elst\1\0\0\0\0\0\0\1"sv, 16, 8}};

/// Codes that qtdemux 1.22 does not know, and some that 1.28 does not, with what they stand for.
struct UnknownCode {
  std::string_view code;
  const char* media_type;
  const char* raw_format = nullptr;
};

constexpr std::array unknown_codes{
    UnknownCode{"AVdh", "video/x-dnxhd"}, UnknownCode{"yuvs", "video/x-raw", "YUY2"},
    UnknownCode{"BGRA", "video/x-raw", "BGRA"}, UnknownCode{"RGBA", "video/x-raw", "RGBA"},
    UnknownCode{"ABGR", "video/x-raw", "ABGR"}};

void name_unknown_code(GstStructure* format) {
  for (const UnknownCode& known : unknown_codes) {
    if (gst_structure_get_name(format) != "video/x-gst-fourcc-" + std::string(known.code)) continue;
    gst_structure_set_name(format, known.media_type);
    if (known.raw_format == nullptr) return;
    gst_structure_set(format, "format", G_TYPE_STRING, known.raw_format, nullptr);
  }
}

/// What the header says, which passes in pieces of any size.
class QuickTimeHeader {
 public:
  void read(GstPadProbeInfo* piece);

  std::atomic<bool> passed = false;
  std::atomic<bool> little_endian = false;
  std::atomic<const char*> field_order = nullptr;  ///< Null for progressive video.
  std::atomic<bool> edited = false;
  std::atomic<bool> fragmented = false;
  std::atomic<bool> edits_opened = false;
  std::atomic<gint64> duration = 0;
  /// A colour table of the file's own, as decoders take it. It is set before `passed`.
  std::vector<guint32> palette;

 private:
  /// Sets such fields to 0, for unknown. Returns where the last whole one is in the window.
  std::optional<std::size_t> blank(const DurationField& field, GstPadProbeInfo* piece) const;
  void read_palette();
  [[nodiscard]] bool has(std::string_view bytes) const {
    return window_.find(bytes) != std::string::npos;
  }

  std::string window_;  ///< The end of the last piece, and then this one, as they are in the file.
  std::size_t kept_ = 0;
};

std::optional<std::size_t> QuickTimeHeader::blank(const DurationField& field,
                                                  GstPadProbeInfo* piece) const {
  std::optional<std::size_t> whole;
  for (std::size_t box = window_.find(field.signature); box != std::string::npos;
       box = window_.find(field.signature, box + 1)) {
    const std::size_t start = box + field.offset;
    const std::size_t from = std::max(start, kept_);
    const std::size_t to = std::min(start + field.bytes, window_.size());
    if (from < to) gst_buffer_memset(writable_buffer(piece), from - kept_, 0, to - from);
    if (to == start + field.bytes) whole = start;
  }
  return whole;
}

/// qtdemux gives the Macintosh's standard table in its place (1.22 to 1.28).
void QuickTimeHeader::read_palette() {
  constexpr std::size_t colours = 256;
  constexpr std::size_t entry_bytes = 8;  // An index, red, green and blue, of 16 bits each.
  // A depth of 8, and a table with the ID 0, no seed and 256 entries.
  constexpr std::string_view heading = "\0\x08\0\0\0\0\0\0\x80\0\0\xFF"sv;
  const std::size_t table = window_.find(heading);
  if (table == std::string::npos || table + heading.size() + colours * entry_bytes > window_.size())
    return;
  palette.clear();
  for (std::size_t i = 0; i < colours; ++i) {
    const auto* entry =
        reinterpret_cast<const guint8*>(&window_[table + heading.size() + i * entry_bytes]);
    palette.push_back(0xFF00'0000U | entry[2] << 16U | entry[4] << 8U | entry[6]);
  }
}

void QuickTimeHeader::read(GstPadProbeInfo* piece) {
  // A demuxer that pulls takes the header whole.
  const bool pulls = (piece->type & GST_PAD_PROBE_TYPE_PULL) != 0;
  kept_ = std::min<std::size_t>(window_.size(), pulls ? 0 : 40);
  window_.erase(0, window_.size() - kept_);
  GstBuffer* bytes = GST_PAD_PROBE_INFO_BUFFER(piece);
  window_.resize(kept_ + gst_buffer_get_size(bytes));
  gst_buffer_extract(bytes, 0, &window_[kept_], window_.size() - kept_);
  if (has("\0\0\0\012enda\0\1"sv)) little_endian = true;
  if (has("\0\0\0\012fiel\2\011"sv)) field_order = "top-field-first";
  if (has("\0\0\0\012fiel\2\016"sv)) field_order = "bottom-field-first";
  if (has("edts\0\0"sv)) edited = true;
  read_palette();
  if (has("mvex\0\0"sv)) fragmented = true;

  for (const DurationField& field : movie_headers) {
    const auto place = blank(field, piece);
    if (!place) continue;
    const guint32 timescale = GST_READ_UINT32_BE(&window_[*place - 4]);
    const guint64 ticks = field.bytes == 4 ? GST_READ_UINT32_BE(&window_[*place])
                                           : GST_READ_UINT64_BE(&window_[*place]);
    if (timescale == 0 || ticks == G_MAXUINT32) continue;
    duration = static_cast<gint64>(gst_util_uint64_scale(ticks, GST_SECOND, timescale));
  }
  for (const DurationField& field : single_edits) {
    if (!pulls && blank(field, piece)) edits_opened = true;
  }
}

/// Only an edit or a seek should end a segment. A seek that is overrun has its end put back later.
void correct_segment_ends(GstPad* stream, const std::shared_ptr<QuickTimeHeader>& header,
                          const std::shared_ptr<std::atomic<bool>>& seek_has_end) {
  add_probe(stream, GST_PAD_PROBE_TYPE_EVENT_BOTH, [=](GstPad*, GstPadProbeInfo* info) {
    GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
    if (event->type == GST_EVENT_SEEK) {
      const Seek seek(event);
      if (seek.stop_type != GST_SEEK_TYPE_NONE || seek.rate < 0)
        *seek_has_end = (seek.stop >= 0 && !is_overrun(seek)) || seek.rate < 0;
    }
    const GstSegment* given = time_segment_in(event);
    if (given == nullptr || *seek_has_end) return GST_PAD_PROBE_OK;
    GstSegment segment = *given;
    const auto duration = static_cast<GstClockTime>(header->duration);
    if (!header->edited || header->fragmented) {
      segment.stop = GST_CLOCK_TIME_NONE;
    } else if (header->edits_opened && duration > segment.time) {
      segment.stop = std::min(segment.stop, segment.start + duration - segment.time);
    }
    replace_event(info, gst_event_new_segment(&segment));
    return GST_PAD_PROBE_OK;
  });
}

/// A fragmented file's header covers its first fragment at most, and qtdemux knows better.
bool answer_movie_duration(GstPad* pad, GstQuery* query, gint64 stated) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_DURATION || stated <= 0) return false;
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_duration(query, &format, nullptr);
  if (format != GST_FORMAT_TIME) return false;
  gint64 known = 0;
  const auto demuxer = adopt(gst_pad_get_parent(pad));
  if (demuxer && GST_PAD_QUERYFUNC(pad)(pad, demuxer.get(), query)) {
    gst_query_parse_duration(query, nullptr, &known);
  }
  gst_query_set_duration(query, format, std::max(known, stated));
  return true;
}

}  // namespace

void ignore_edits_of_sound(GstElement* demuxer) {
  add_probe(static_pad(demuxer, "sink"), GST_PAD_PROBE_TYPE_BUFFER,
            [](GstPad*, GstPadProbeInfo* info) {
              const std::string header = pulled_box(info, "moov");
              if (header.empty()) return GST_PAD_PROBE_OK;
              for (const std::size_t box : boxes_in(header, "edts\0\0"sv)) {
                const std::size_t handler = header.find("hdlr", box);
                if (handler == std::string::npos || header.find("soun", handler) != handler + 12)
                  continue;
                gst_buffer_fill(writable_buffer(info), box, "free", 4);
              }
              return GST_PAD_PROBE_REMOVE;
            });
}

void correct_quicktime(GstElement* demuxer) {
  const auto header = std::make_shared<QuickTimeHeader>();
  add_probe(static_pad(demuxer, "sink"), GST_PAD_PROBE_TYPE_BUFFER,
            [header](GstPad*, GstPadProbeInfo* info) {
              if (header->passed) return GST_PAD_PROBE_REMOVE;
              if (info->data != nullptr) header->read(info);
              return GST_PAD_PROBE_OK;
            });
  seek_by_fragments(demuxer, [header](std::int64_t time) {
    header->duration = std::max<gint64>(header->duration, time);
  });
  judge_seeks_in_pushed_bytes(
      demuxer, [header] { return header->fragmented ? std::optional(false) : std::nullopt; });
  const auto seek_has_end = std::make_shared<std::atomic<bool>>(false);
  for_source_pads(demuxer, [=](GstPad* pad) {
    header->passed = true;
    correct_segment_ends(pad, header, seek_has_end);
    add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
              [header](GstPad* asked, GstPadProbeInfo* info) {
                return answer_movie_duration(asked, GST_PAD_PROBE_INFO_QUERY(info),
                                             header->duration)
                           ? GST_PAD_PROBE_HANDLED
                           : GST_PAD_PROBE_OK;
              });
    edit_caps(pad, name_unknown_code);
    edit_caps(pad, [header](GstStructure* format) {
      if (header->palette.empty() || !gst_structure_has_field(format, "palette_data")) return;
      const auto bytes = std::as_bytes(std::span(header->palette));
      gst_structure_set(format, "palette_data", GST_TYPE_BUFFER,
                        adopt(gst_buffer_new_memdup(bytes.data(), bytes.size())).get(), nullptr);
    });
    edit_caps(pad, [order = header->field_order.load()](GstStructure* format) {
      if (order == nullptr || !gst_structure_has_name(format, "video/x-raw")) return;
      gst_structure_set(format, "interlace-mode", G_TYPE_STRING, "interleaved", "field-order",
                        G_TYPE_STRING, order, nullptr);
    });
    if (!header->little_endian) return;
    edit_caps(pad, [](GstStructure* format) {
      const char* name = gst_structure_get_string(format, "format");
      if (!gst_structure_has_name(format, "audio/x-raw") || !g_str_has_suffix(name, "BE")) return;
      std::string swapped = name;
      swapped[swapped.size() - 2] = 'L';
      gst_structure_set(format, "format", G_TYPE_STRING, swapped.c_str(), nullptr);
    });
  });
}

}  // namespace seamline::gst

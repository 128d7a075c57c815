#include "gst/input/transport_stream.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gst/input/seek_search.h"
#include "gst/input/transport_splices.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// Compares the times that tsdemux reads, which it posts as statistics, with those that it gives.
/// Their difference, the skew, changes where it has closed a pause or a splice, and after a seek
/// where it meets a part whose time it has estimated.
class StoredTimes {
 public:
  explicit StoredTimes(std::filesystem::path file) : file_(std::move(file)) {}

  /// Prepares for a seek. True if that must read from the beginning, to add the splices up again.
  bool prepare_seek() {
    std::call_once(scanned_, [&] { is_unspliced_ = !may_have_splices(file_); });
    return !is_unspliced_;
  }

  void note_header(unsigned pid, std::int64_t stored_time) {
    const std::scoped_lock lock(mutex_);
    streams_[pid].headers.push_back(stored_time);
    ++streams_[pid].new_headers;
  }

  /// Corrects the packets that tsdemux has made of one header.
  void correct(unsigned pid, std::span<GstBuffer* const> packets) {
    const std::scoped_lock lock(mutex_);
    Stream& stream = streams_[pid];
    const bool is_certain = stream.new_headers == 1;
    const std::optional<std::int64_t> stored = stream.take_header();
    GstClockTime& first = packets.front()->pts;
    if (stored && !is_untimed_) is_untimed_ = !GST_CLOCK_TIME_IS_VALID(first);
    if (stored && !first_skew_) {
      // Another stream may turn out to start a little earlier.
      constexpr std::int64_t first_time = GST_SECOND / 2;
      first_skew_ = *stored - (is_untimed_ == true ? first_time : static_cast<std::int64_t>(first));
    }
    if (stored && (is_untimed_ == true || (sought_ && !GST_CLOCK_TIME_IS_VALID(first)))) {
      first = own_time(*stored);
      stream.delay = 0;
    } else if (stored && is_certain && GST_CLOCK_TIME_IS_VALID(first)) {
      stream.delay = delay_at(stream, *stored - static_cast<std::int64_t>(first), *stored);
    }
    if (stored && (is_certain || is_untimed_ == true)) latest_ = stored;
    for (GstBuffer* packet : packets) {
      if (GST_BUFFER_PTS_IS_VALID(packet)) packet->pts += stream.delay;
      if (GST_BUFFER_DTS_IS_VALID(packet)) packet->dts += stream.delay;
    }
  }

  void note_seek() {
    const std::scoped_lock lock(mutex_);
    for (auto& [pid, stream] : streams_) stream = {.started = true};
    parts_.clear();
    splices_ = 0;
    latest_.reset();
    sought_ = is_unspliced_;
  }

 private:
  struct Stream {
    /// At the start several packets wait at once. Later, a header that is passed over was damaged.
    std::optional<std::int64_t> take_header() {
      if (started && new_headers > 0) headers.erase(headers.begin(), headers.end() - 1);
      started = true;
      new_headers = 0;
      if (headers.empty()) return std::nullopt;
      const std::int64_t time = headers.front();
      headers.pop_front();
      return time;
    }

    std::deque<std::int64_t> headers;
    int new_headers = 0;  ///< Since its last packet.
    bool started = false;
    std::int64_t delay = 0;
    std::size_t part = 0;
  };
  struct Part {
    std::int64_t skew;
    std::int64_t delay;
  };

  std::int64_t delay_at(Stream& stream, std::int64_t skew, std::int64_t stored_time) {
    if (sought_) return skew - first_skew_.value_or(skew);
    for (std::size_t known = parts_.size(); known-- > stream.part;) {
      if (std::abs(parts_[known].skew - skew) >= GST_MSECOND) continue;
      stream.part = known;
      return parts_[known].delay;
    }
    const Part last = parts_.empty() ? Part{skew, 0} : parts_.back();
    const std::int64_t change = skew - last.skew;
    const std::int64_t jump = jump_to(stored_time);
    const bool is_splice = std::abs(jump) >= longest_pause || (change < 0 && jump < change / 2);
    stream.part = parts_.size();
    parts_.push_back({skew, last.delay + (is_splice ? 0 : change)});
    return parts_.back().delay;
  }

  GstClockTime own_time(std::int64_t stored_time) {
    if (!sought_ && std::abs(jump_to(stored_time)) > longest_pause)
      splices_ += jump_to(stored_time);
    return std::max<std::int64_t>(stored_time - first_skew_.value_or(0) - splices_, 0);
  }

  [[nodiscard]] std::int64_t jump_to(std::int64_t stored_time) const {
    return stored_time - latest_.value_or(stored_time);
  }

  std::filesystem::path file_;
  std::once_flag scanned_;
  /// Never for HLS, where the playlist says at what time a seek has landed.
  std::atomic<bool> is_unspliced_ = false;
  std::mutex mutex_;
  std::map<unsigned, Stream> streams_;
  std::vector<Part> parts_;
  std::optional<std::int64_t> latest_;
  std::optional<bool> is_untimed_;  ///< Known from the first packet on.
  std::optional<std::int64_t> first_skew_;
  std::int64_t splices_ = 0;  ///< The sum of their jumps, where the demuxer gives no times.
  bool sought_ = false;  ///< In a recording with no splice, so the first skew holds everywhere.
};

GstPadProbeReturn restore_times(StoredTimes& times, unsigned pid, GstPadProbeInfo* info) {
  std::vector<GstBuffer*> packets;
  if (GST_IS_BUFFER(info->data)) {
    packets.push_back(writable_buffer(info));
  } else if (GST_IS_BUFFER_LIST(info->data)) {
    GstBufferList* list = gst_buffer_list_make_writable(GST_PAD_PROBE_INFO_BUFFER_LIST(info));
    info->data = list;
    for (guint i = 0; i < gst_buffer_list_length(list); ++i) {
      packets.push_back(gst_buffer_list_get_writable(list, i));
    }
  } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_FLUSH_STOP) {
    times.note_seek();
  }
  if (!packets.empty()) times.correct(pid, packets);
  return GST_PAD_PROBE_OK;
}

}  // namespace

void keep_transport_stream_times(GstElement* demuxer, const std::filesystem::path& file) {
  const auto times = std::make_shared<StoredTimes>(file);
  g_object_set(demuxer, "emit-stats", TRUE, nullptr);
  count_packets_on_through_splices(static_pad(demuxer, "sink"));
  intercept_messages(demuxer, [times](GstMessage* message) {
    if (!gst_message_has_name(message, "tsdemux")) return false;
    guint pid = 0;
    guint64 ticks = 0;
    if (gst_structure_get(gst_message_get_structure(message), "pid", G_TYPE_UINT, &pid, "pts",
                          G_TYPE_UINT64, &ticks, nullptr)) {
      constexpr int ticks_a_second = 90000;
      times->note_header(
          pid, static_cast<std::int64_t>(gst_util_uint64_scale(ticks, GST_SECOND, ticks_a_second)));
    }
    return true;
  });
  for_source_pads(demuxer, [times](GstPad* pad) {
    const std::string_view name = GST_PAD_NAME(pad);  // Such as video_0_0100.
    const auto pid =
        static_cast<unsigned>(g_ascii_strtoull(&name[name.rfind('_') + 1], nullptr, 16));
    add_probe(
        pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
        [times, pid](GstPad*, GstPadProbeInfo* info) { return restore_times(*times, pid, info); });
  });
  search_on_seeks(demuxer, [times] { return times->prepare_seek(); });
}

}  // namespace seamline::gst

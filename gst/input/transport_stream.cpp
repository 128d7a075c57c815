#include "gst/input/transport_stream.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// A longer jump in every stream at once is a splice, as it is to FFmpeg.
constexpr std::int64_t longest_pause = 10 * GST_SECOND;

/// Compares the times that tsdemux reads, which it posts as statistics, with those that it gives.
/// Their difference, the skew, changes only where it has closed a pause or a splice.
class StoredTimes {
 public:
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
    if (stored && is_untimed_ == true) {
      first = own_time(*stored);
    } else if (stored && is_certain && GST_CLOCK_TIME_IS_VALID(first)) {
      stream.delay = delay_at(*stored - static_cast<std::int64_t>(first), *stored);
    }
    latest_ = stored.value_or(latest_);
    for (GstBuffer* packet : packets) {
      if (GST_BUFFER_PTS_IS_VALID(packet)) packet->pts += stream.delay;
      if (GST_BUFFER_DTS_IS_VALID(packet)) packet->dts += stream.delay;
    }
  }

  /// After a seek, the demuxer's own times are where the stream is.
  void note_seek() {
    const std::scoped_lock lock(mutex_);
    for (auto& [pid, stream] : streams_) stream = {.started = true};
    parts_.clear();
    sought_ = true;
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
  };
  struct Part {
    std::int64_t skew;
    std::int64_t delay;
  };

  std::int64_t delay_at(std::int64_t skew, std::int64_t stored_time) {
    const auto known = std::find_if(parts_.rbegin(), parts_.rend(), [&](const Part& part) {
      return std::abs(part.skew - skew) < GST_MSECOND;
    });
    if (known != parts_.rend()) return known->delay;
    const Part last = parts_.empty() ? Part{skew, 0} : parts_.back();
    const bool is_pause = skew > last.skew && std::abs(stored_time - latest_) < longest_pause;
    parts_.push_back({skew, last.delay + (is_pause ? skew - last.skew : 0)});
    return parts_.back().delay;
  }

  GstClockTime own_time(std::int64_t stored_time) {
    // Another stream may turn out to start a little earlier.
    constexpr std::int64_t first_time = GST_SECOND / 2;
    const bool is_splice = !sought_ && std::abs(stored_time - latest_) > longest_pause;
    own_skew_ =
        own_skew_ ? *own_skew_ + (is_splice ? stored_time - latest_ : 0) : stored_time - first_time;
    return std::max<std::int64_t>(stored_time - *own_skew_, 0);
  }

  std::mutex mutex_;
  std::map<unsigned, Stream> streams_;
  std::vector<Part> parts_;
  std::int64_t latest_ = 0;
  std::optional<bool> is_untimed_;  ///< Known from the first packet on.
  std::optional<std::int64_t> own_skew_;
  bool sought_ = false;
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

void keep_transport_stream_times(GstElement* demuxer) {
  const auto times = std::make_shared<StoredTimes>();
  g_object_set(demuxer, "emit-stats", TRUE, nullptr);
  const std::shared_ptr<GstBus> bus(gst_element_get_bus(demuxer), Unref());
  divert_messages(demuxer, [times, bus](GstMessage* message) {
    if (!gst_message_has_name(message, "tsdemux")) {
      gst_bus_post(bus.get(), gst_message_ref(message));
      return;
    }
    guint pid = 0;
    guint64 ticks = 0;
    if (gst_structure_get(gst_message_get_structure(message), "pid", G_TYPE_UINT, &pid, "pts",
                          G_TYPE_UINT64, &ticks, nullptr)) {
      constexpr int ticks_a_second = 90000;
      times->note_header(
          pid, static_cast<std::int64_t>(gst_util_uint64_scale(ticks, GST_SECOND, ticks_a_second)));
    }
  });
  for_source_pads(demuxer, [times](GstPad* pad) {
    const std::string_view name = GST_PAD_NAME(pad);  // Such as video_0_0100.
    const auto pid =
        static_cast<unsigned>(g_ascii_strtoull(&name[name.rfind('_') + 1], nullptr, 16));
    add_probe(
        pad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
        [times, pid](GstPad*, GstPadProbeInfo* info) { return restore_times(*times, pid, info); });
  });
}

}  // namespace seamline::gst

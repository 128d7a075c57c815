#include "gst/input/chapter.h"

#include <algorithm>
#include <utility>

#include "gst/input/demuxing.h"
#include "gst/input/quicktime.h"
#include "gst/input/source.h"
#include "gst/input/wiring.h"
#include "seamline/error.h"

namespace seamline::gst {
namespace {

/// Nothing for the dates of 1904 and 1970, which stand for none.
std::optional<std::int64_t> date_in(GstEvent* event) {
  GstTagList* tags = nullptr;
  GstDateTime* date = nullptr;
  gst_event_parse_tag(event, &tags);
  if (!gst_tag_list_get_date_time(tags, GST_TAG_DATE_TIME, &date)) return std::nullopt;
  GDateTime* moment = gst_date_time_to_g_date_time(date);
  gst_date_time_unref(date);
  if (moment == nullptr) return std::nullopt;
  const std::int64_t seconds = g_date_time_to_unix(moment);
  g_date_time_unref(moment);
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

/// Widens a track's span by what passes.
class SpanMeter {
 public:
  void note(const Chapter::Item& item, Chapter::Span& span) {
    if (item.event) {
      if (GstCaps* caps = caps_in(item.event.get())) span.caps = adopt(gst_caps_ref(caps));
      if (const GstSegment* segment = time_segment_in(item.event.get())) segment_ = *segment;
      return;
    }
    const GstBuffer* packet = item.packet.get();
    GstClockTime start = GST_BUFFER_PTS_IS_VALID(packet) ? packet->pts : packet->dts;
    if (!GST_CLOCK_TIME_IS_VALID(start)) return;
    if (GST_BUFFER_DURATION_IS_VALID(packet)) duration_ = packet->duration;
    GstClockTime end = start + duration_;
    // A segment with an end is an edit, which hides what is outside it.
    if (GST_CLOCK_TIME_IS_VALID(segment_.stop)) {
      start = std::max(start, segment_.start);
      end = std::min(end, segment_.stop);
      if (end <= start) return;
      if (span.end == 0) span.hidden = static_cast<std::int64_t>(segment_.start);
    }
    const auto position_of = [&](GstClockTime time) {
      return static_cast<std::int64_t>(time - segment_.start + segment_.time);
    };
    span.start = std::min(span.start, position_of(start));
    span.end = std::max(span.end, position_of(end));
  }

 private:
  GstSegment segment_{};
  GstClockTime duration_ = 0;
};

}  // namespace

Chapter::Chapter(const VideoTrack& track, bool whole_sound)
    : track_(stored_track(track)), pipeline_(make_element("pipeline")) {
  const Location location(track_.file);
  Owned<GstElement> source;
  try {
    source = make_source(location, 0);
  } catch (const Error& error) {
    fail(error.what());
  }
  GstElement* parser = make_parsebin();
  if (parser == nullptr) fail("GStreamer has no parsebin: install its base plugins");
  for_new_children(parser, [=, this](GstElement* child) {
    prepare_for_parsing(child, location, 0);
    if (whole_sound && factory_name(child) == "qtdemux") ignore_edits_of_sound(child);
    length_.watch(child);
  });
  for_source_pads(parser, [this](GstPad* stream) { link(stream); });
  gst_bin_add_many(GST_BIN(pipeline_.get()), source.get(), parser, nullptr);
  gst_element_link(source.get(), parser);
  divert_messages(pipeline_.get(), [this](GstMessage* message) {
    if (message->type != GST_MESSAGE_ERROR) return;
    GError* error = nullptr;
    gst_message_parse_error(message, &error, nullptr);
    const std::string text = adopt(error)->message;
    const std::scoped_lock lock(mutex_);
    if (failure_.empty()) failure_ = text;
    changed_.notify_all();
  });
  gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
}

Chapter::~Chapter() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

void Chapter::fail(const std::string& reason) const {
  throw Error(Error::Kind::file,
              "Its chapter " + track_.file.filename().string() + " fails. " + reason);
}

void Chapter::link(GstPad* stream) {
  const auto caps = caps_at(stream);
  const std::string_view type = media_type(caps.get());
  const bool is_sound = type.starts_with("audio/");
  if (!is_sound && !type.starts_with("video/") && !type.starts_with("image/")) return;
  Sink& sink = sinks_[static_cast<int>(is_sound ? Track::audio : Track::video)];
  std::unique_lock lock(mutex_);
  if (!is_sound) video_kinds_.emplace_back(type);
  if (sink.pad || (!is_sound && std::ssize(video_kinds_) != track_.number)) return;
  sink.pad = adopt(GST_PAD(gst_object_ref_sink(gst_pad_new(nullptr, GST_PAD_SINK))));
  lock.unlock();

  static constexpr auto sink_of = [](GstPad* pad) -> Sink& {
    return *static_cast<Sink*>(gst_pad_get_element_private(pad));
  };
  const GstPadChainFunction on_packet = [](GstPad* pad, GstObject*, GstBuffer* packet) {
    return sink_of(pad).chapter->take(sink_of(pad), {sink_of(pad).track, adopt(packet)});
  };
  const GstPadEventFunction on_event = [](GstPad* pad, GstObject*, GstEvent* event) -> gboolean {
    sink_of(pad).chapter->take_event(sink_of(pad), adopt(event));
    return TRUE;
  };
  gst_pad_set_element_private(sink.pad.get(), &sink);
  gst_pad_set_chain_function(sink.pad.get(), on_packet);
  gst_pad_set_event_function(sink.pad.get(), on_event);
  gst_pad_set_active(sink.pad.get(), TRUE);
  gst_pad_link_full(stream, sink.pad.get(), GST_PAD_LINK_CHECK_NOTHING);
}

GstFlowReturn Chapter::take(Sink& sink, Item item) {
  constexpr std::size_t most_items = 32;
  std::unique_lock lock(mutex_);
  const auto is_stopped = [&] { return closing_ || sink.flushing; };
  changed_.wait(lock, [&] { return is_stopped() || item.event || items_.size() < most_items; });
  if (is_stopped()) return GST_FLOW_FLUSHING;
  items_.push_back(std::move(item));
  changed_.notify_all();
  return GST_FLOW_OK;
}

void Chapter::take_event(Sink& sink, Owned<GstEvent> event) {
  if (const GstSegment* segment = time_segment_in(event.get());
      segment && !GST_CLOCK_TIME_IS_VALID(segment->stop)) {
    event = steadied(sink, *segment);
    if (!event) return;
  }
  const GstEventType type = event->type;
  if (type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT || type == GST_EVENT_TAG ||
      type == GST_EVENT_GAP) {
    take(sink, {sink.track, nullptr, std::move(event)});
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (type == GST_EVENT_EOS) sink.ended = true;
  if (type == GST_EVENT_FLUSH_START) sink.flushing = true;
  if (type == GST_EVENT_FLUSH_STOP) {
    sink.flushing = sink.ended = sink.has_segment = false;
    std::erase_if(items_, [&](const Item& item) {
      return item.track == sink.track && (item.packet || item.event->type == GST_EVENT_SEGMENT ||
                                          item.event->type == GST_EVENT_GAP);
    });
  }
  changed_.notify_all();
}

/// matroskademux moves its time 0 whenever it meets an earlier packet. Null for such a change.
Owned<GstEvent> Chapter::steadied(Sink& sink, GstSegment segment) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(sink.has_segment, true)) return nullptr;
  const auto start = static_cast<std::int64_t>(segment.start);
  const std::int64_t skew = skew_.value_or(start - static_cast<std::int64_t>(segment.time));
  skew_ = skew;
  segment.start = std::max(start, skew);
  segment.time = std::max(start, skew) - skew;
  return adopt(gst_event_new_segment(&segment));
}

/// Or the end, or a failure. What came before a failure comes out first.
std::unique_lock<std::mutex> Chapter::await_item() {
  std::unique_lock lock(mutex_);
  const auto has_ended = [&] {
    return std::ranges::any_of(sinks_, &Sink::ended) &&
           std::ranges::all_of(sinks_, [](const Sink& sink) { return !sink.pad || sink.ended; });
  };
  const auto has_packet = [&] {
    return std::ranges::any_of(items_, [](const Item& item) { return item.packet != nullptr; });
  };
  constexpr auto patience = std::chrono::seconds(60);
  if (!changed_.wait_for(lock, patience,
                         [&] { return has_packet() || has_ended() || !failure_.empty(); })) {
    fail("Nothing comes of it");
  }
  if (!has_packet() && !failure_.empty()) fail(failure_);
  return lock;
}

std::vector<std::string> Chapter::video_kinds() {
  const std::unique_lock lock = await_item();
  return video_kinds_;
}

std::optional<Chapter::Item> Chapter::next() {
  const std::unique_lock lock = await_item();
  if (items_.empty()) return std::nullopt;
  Item item = std::move(items_.front());
  items_.pop_front();
  changed_.notify_all();
  return item;
}

bool Chapter::seek(std::int64_t position, GstSeekFlags flags) {
  await_item().unlock();
  GstPad* video = sinks_[0].pad.get();
  return video != nullptr &&
         gst_pad_push_event(
             video,
             gst_event_new_seek(1, GST_FORMAT_TIME, GstSeekFlags(flags | GST_SEEK_FLAG_FLUSH),
                                GST_SEEK_TYPE_SET, position, GST_SEEK_TYPE_NONE, -1));
}

Chapter::Extent Chapter::measure() {
  Extent extent;
  std::array<SpanMeter, 2> meters;
  // Enough for reordered frames, and for sound that is stored late.
  constexpr int opening_frames = 60;
  int frames = 0;
  while (const std::optional<Item> item = next()) {
    const auto track = static_cast<int>(item->track);
    meters[track].note(*item, extent.tracks[track]);
    if (item->event && item->event->type == GST_EVENT_TAG && !extent.date)
      extent.date = date_in(item->event.get());
    if (!item->packet || item->track != Track::video || ++frames != opening_frames) continue;
    gint64 length = 0;
    gst_pad_peer_query_duration(sinks_[0].pad.get(), GST_FORMAT_TIME, &length);
    const std::int64_t near_end = length - static_cast<std::int64_t>(3 * GST_SECOND);
    if (near_end > extent.tracks[0].end)
      seek(near_end, GstSeekFlags(GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_BEFORE));
  }
  if (extent.tracks[0].end <= extent.tracks[0].start) fail("It has no video with timestamps");
  return extent;
}

void Chapter::check_length() const {
  if (const std::string shortfall = length_.shortfall(); !shortfall.empty()) fail(shortfall);
}

}  // namespace seamline::gst

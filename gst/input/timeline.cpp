#include "gst/input/timeline.h"

#include <algorithm>
#include <utility>

#include "gst/input/seekability.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// How many video packets are seen before the first comes out.
constexpr std::size_t packets_of_file = 600;
constexpr std::size_t packets_of_pipe = 30;
constexpr std::size_t packets_of_camera = 8;  ///< Only if it states no rate.

constexpr guint most_video_bytes = 64 << 20;
/// Sound piles up wherever a file has no picture, as the stitcher then waits for the next.
constexpr guint most_audio_bytes = 512 << 20;
/// Sound that starts less than this before the picture is an encoder's run-in, or what a cut left.
constexpr std::int64_t slightest_lead = GST_SECOND / 10;
/// Some cameras refresh their picture bit by bit, and never send a key frame.
constexpr std::int64_t key_frame_patience = 10 * GST_SECOND;

/// Whether reading ahead takes no waiting. The source of a live playlist offers to seek too.
bool is_stored(GstElement* source, GstPad* packets) {
  gint64 duration = 0;
  return is_seekable(source, GST_FORMAT_BYTES) == true &&
         (is_seekable(packets, GST_FORMAT_TIME) == true ||
          (gst_pad_query_duration(packets, GST_FORMAT_TIME, &duration) && duration > 0));
}

std::optional<std::int64_t> packet_time(GstPad* pad, const GstBuffer* packet) {
  const GstSegment segment = time_segment_at(pad);
  const GstClockTime time = GST_BUFFER_DTS_OR_PTS(packet);
  if (segment.format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(time)) return std::nullopt;
  return signed_running_time(segment, time);
}

}  // namespace

Timeline::Timeline(GstBin* bin, Options options) : options_(std::move(options)) {
  if (options_.video) add_queue(bin, Track::video);
  if (options_.audio) add_queue(bin, Track::audio);
}

void Timeline::add_queue(GstBin* bin, Track track) {
  const bool is_video = track == Track::video;
  GstElement* queue = add_element(bin, "queue", is_video ? "video-packets" : "audio-packets");
  // The sound for a frame may be stored long after it.
  const guint most_packets = options_.audio ? 0 : packets_of_file + 1;
  g_object_set(queue, "max-size-buffers", most_packets, "max-size-time", guint64{0},
               "max-size-bytes", is_video ? most_video_bytes : most_audio_bytes, nullptr);
  const auto overrun = +[](Timeline* self) {
    self->decide();
    self->bridge_silence();
  };
  g_signal_connect_swapped(queue, "overrun", G_CALLBACK(overrun), this);

  add_probe(static_pad(queue, "sink"), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
            [this](GstPad*, GstPadProbeInfo* info) {
              // It would wait for the packets that are held, while they wait for more.
              const std::scoped_lock lock(mutex_);
              return !decided_ && GST_QUERY_IS_SERIALIZED(info->data) ? GST_PAD_PROBE_DROP
                                                                      : GST_PAD_PROBE_OK;
            });
  GstPad* out = static_pad(queue, "src");
  stream(track).queue = queue;
  stream(track).hold = add_probe(out, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM,
                                 [](GstPad*, GstPadProbeInfo*) { return GST_PAD_PROBE_OK; });
  add_probe(out, GST_PAD_PROBE_TYPE_EVENT_BOTH | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            [=, this](GstPad*, GstPadProbeInfo* info) { return pass_event(track, info); });
  add_probe(out, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
            [=, this](GstPad*, GstPadProbeInfo* info) {
              return answer_duration(track, GST_PAD_PROBE_INFO_QUERY(info));
            });
  if (!is_video) return;
  add_probe(out, GST_PAD_PROBE_TYPE_BUFFER,
            [this](GstPad* pad, GstPadProbeInfo* info) { return pass_packet(pad, info); });
}

bool Timeline::add(Track track, GstPad* packets) {
  Stream& added = stream(track);
  {
    // A demuxer replaces its pads when a broadcast changes its programme.
    const std::scoped_lock lock(mutex_);
    if (added.feed && gst_pad_is_active(added.feed.get()) &&
        adopt(gst_pad_get_parent(added.feed.get())) != nullptr) {
      return false;
    }
    added.feed = adopt(GST_PAD(gst_object_ref(packets)));
    const auto note = [](GstPad*, GstEvent** event, gpointer ahead) -> gboolean {
      static_cast<LookAhead*>(ahead)->note_event(*event);
      return TRUE;
    };
    if (!decided_) gst_pad_sticky_events_foreach(packets, note, &added.ahead);
  }
  add_probe(packets, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            [=, this](GstPad* pad, GstPadProbeInfo* info) { return watch(track, pad, info); });
  if (added.queue != nullptr) {
    gst_pad_link_full(packets, static_pad(added.queue, "sink"), GST_PAD_LINK_CHECK_NOTHING);
  }
  return true;
}

bool Timeline::has(Track track) const {
  const std::scoped_lock lock(mutex_);
  return streams_[index(track)].feed != nullptr;
}

std::size_t Timeline::packets_seen(Track track) const {
  const std::scoped_lock lock(mutex_);
  return streams_[index(track)].packets;
}

GstPadProbeReturn Timeline::watch(Track track, GstPad* pad, GstPadProbeInfo* info) {
  Stream& seen = stream(track);
  const bool is_packet = GST_IS_BUFFER(info->data);
  const bool opens_video = is_packet && track == Track::video && packets_seen(track) == 0;
  const bool stored = opens_video && !options_.camera && is_stored(options_.source, pad);

  std::unique_lock lock(mutex_);
  bool enough = false;
  if (is_packet) {
    GstBuffer* packet = GST_PAD_PROBE_INFO_BUFFER(info);
    if (opens_video) {
      enough_packets_ = !options_.camera ? (stored ? packets_of_file : packets_of_pipe)
                        : seen.ahead.stated_rate().frames > 0 ? 1
                                                              : packets_of_camera;
    }
    ++seen.packets;
    seen.last_in = packet_time(pad, packet).value_or(seen.last_in);
    if (!decided_) seen.ahead.note_packet(packet);
    enough = track == Track::video && seen.packets >= enough_packets_;
  } else if (GST_IS_EVENT(info->data)) {
    GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
    if (!decided_) seen.ahead.note_event(event);
    if (event->type == GST_EVENT_FLUSH_STOP) seen.last_in = seen.last_out = 0;
    seen.ended = event->type == GST_EVENT_EOS;
    enough = event->type == GST_EVENT_FLUSH_START ||
             std::ranges::all_of(streams_, [](const Stream& s) { return !s.feed || s.ended; });
  }
  // A demuxer stops if none of its pads is linked, though the wanted one may be still to come.
  const bool is_only_stream = is_packet && !std::ranges::all_of(streams_, [](const Stream& s) {
                                return s.feed != nullptr;
                              });
  lock.unlock();
  if (enough) decide();
  return is_only_stream && seen.queue == nullptr ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

void Timeline::decide() {
  std::unique_lock lock(mutex_);
  if (std::exchange(decided_, true)) return;
  const LookAhead& video = stream(Track::video).ahead;
  rate_ = video.measured_rate();
  if (!options_.camera) {
    awaits_key_frame_ = video.has_key_frame();
    is_stamped_in_decoding_order_ = video.is_stamped_in_decoding_order();
    delay_of_decoding_times_ = is_stamped_in_decoding_order_ ? 0 : video.delay_of_decoding_times();
    find_origin();
  }
  GST_CAT_INFO(input_log(), "%zu packets give a rate of %d/%d, and a start at %" GST_STIME_FORMAT,
               video.packets(), rate_.frames, rate_.seconds, GST_STIME_ARGS(origin_));
  lock.unlock();
  options_.decided(rate_);
  for (const Stream& held : streams_) {
    if (held.queue != nullptr) gst_pad_remove_probe(static_pad(held.queue, "src"), held.hold);
  }
}

/// The first frame, or a whole number of frames before it if the sound starts earlier.
void Timeline::find_origin() {
  const LookAhead& video = stream(Track::video).ahead;
  const std::optional<std::int64_t> picture = video.start();
  if (!picture) return;
  const std::int64_t lead = *picture - stream(Track::audio).ahead.start().value_or(*picture);
  const std::int64_t step = std::max<std::int64_t>(rate_.step(), 1);
  const auto frames_early = static_cast<std::int64_t>((lead - GST_MSECOND + step - 1) / step);
  origin_ = *picture - (lead > slightest_lead ? frames_early * step : 0);
  origin_position_ = std::max<std::int64_t>(
      origin_ + static_cast<std::int64_t>(video.segment().time - video.segment().base), 0);
}

/// Where a file has no audio, a muxer would wait for it while the video's queue stays full.
void Timeline::bridge_silence() {
  Stream& audio = stream(Track::audio);
  if (audio.queue == nullptr || options_.camera) return;
  GstPad* input = static_pad(audio.queue, "sink");
  const GstSegment segment = time_segment_at(input);
  std::unique_lock lock(mutex_);
  const std::int64_t until = stream(Track::video).last_out;
  if (segment.format != GST_FORMAT_TIME || segment.rate < 0 || audio.last_in >= until) return;
  audio.last_in = until;
  lock.unlock();
  const GstClockTime position =
      gst_segment_position_from_running_time(&segment, GST_FORMAT_TIME, until);
  if (GST_CLOCK_TIME_IS_VALID(position)) gst_pad_send_event(input, gst_event_new_gap(position, 1));
}

GstPadProbeReturn Timeline::pass_packet(GstPad* pad, GstPadProbeInfo* info) {
  const GstBuffer* packet = GST_PAD_PROBE_INFO_BUFFER(info);
  const std::scoped_lock lock(mutex_);
  Stream& video = stream(Track::video);
  video.last_out = packet_time(pad, packet).value_or(video.last_out);
  // A stream that is joined between key frames decodes to grey rubbish until the next.
  first_packet_time_ = first_packet_time_.value_or(video.last_out);
  awaits_key_frame_ =
      awaits_key_frame_ && !video.ahead.can_start_at(packet) &&
      !(options_.camera && video.last_out > *first_packet_time_ + key_frame_patience);
  if (awaits_key_frame_) return GST_PAD_PROBE_DROP;

  // Parsers make durations up from the stated rate.
  const std::int64_t stated = video.ahead.stated_rate().step();
  const auto duration = static_cast<std::int64_t>(packet->duration);
  if (rate_.frames > 0 && (duration <= 0 || std::abs(duration - stated) <= stated / 100)) {
    writable_buffer(info)->duration = rate_.step();
  }
  if (is_stamped_in_decoding_order_) {
    GstBuffer* timed = writable_buffer(info);
    timed->dts = timed->pts;
  }
  if (delay_of_decoding_times_ && GST_BUFFER_DTS_IS_VALID(info->data)) {
    // A decoder gives its frames these times in order, if one key frame has both and no other
    // packet. Without that one it counts frames, and closes every hole.
    GstBuffer* timed = writable_buffer(info);
    timed->dts += *delay_of_decoding_times_;
    const bool anchors = !GST_BUFFER_FLAG_IS_SET(timed, GST_BUFFER_FLAG_DELTA_UNIT) &&
                         !std::exchange(is_anchored_, true);
    timed->pts = anchors ? timed->dts : GST_CLOCK_TIME_NONE;
  }
  return GST_PAD_PROBE_OK;
}

GstPadProbeReturn Timeline::pass_event(Track track, GstPadProbeInfo* info) {
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  const std::scoped_lock lock(mutex_);
  Stream& passing = stream(track);
  if (event->type == GST_EVENT_SEEK) {
    seek_number_ = gst_event_get_seqnum(event);
    const Seek seek(event);
    const bool is_exact = seek.is_plain() && (seek.flags & GST_SEEK_FLAG_KEY_UNIT) == 0;
    seek_position_ = is_exact ? guint64(seek.start) + origin_position_ : 0;
    replace_event(info, seek.moved_by(origin_position_));
  } else if (event->type == GST_EVENT_FLUSH_STOP) {
    passing.sought = true;
    if (track == Track::video) is_anchored_ = false;
  } else if (const GstSegment* segment = time_segment_in(event); segment && !options_.camera) {
    passing.sought = passing.sought || gst_event_get_seqnum(event) == seek_number_;
    const GstSegment moved = shifted(passing, *segment);
    replace_event(info, gst_event_new_segment(&moved));
  } else if (track == Track::video && event->type == GST_EVENT_GAP) {
    return GST_PAD_PROBE_DROP;  // A frame is held until the next.
  } else if (track == Track::video && caps_in(event) != nullptr) {
    const auto caps = adopt(gst_caps_copy(caps_in(event)));
    gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, rate_.frames, rate_.seconds,
                        nullptr);
    // A camera's headers are all that is known of its rate, so a change in them counts.
    if (!options_.camera || passing.ahead.stated_rate().frames == 0) {
      replace_event(info, gst_event_new_caps(caps.get()));
    }
  }
  return GST_PAD_PROBE_OK;
}

GstSegment Timeline::shifted(Stream& stream, const GstSegment& segment) const {
  if (stream.sought) {
    GstSegment moved = segment;
    // Some demuxers begin before the time that was asked for.
    if (moved.base == 0 && moved.time < seek_position_) {
      moved.start = moved.position =
          std::min(moved.start + seek_position_ - moved.time, moved.stop);
      moved.time = seek_position_;
    }
    moved.time -= std::min<guint64>(moved.time, origin_position_);
    return moved;
  }
  const GstSegment& opening = stream.ahead.segment();
  stream.opened = stream.opened || gst_segment_is_equal(&segment, &opening);
  const bool is_superseded =
      !stream.opened && opening.format == GST_FORMAT_TIME && opening.base == 0;
  GstSegment moved = is_superseded ? opening : segment;
  const auto start = static_cast<std::int64_t>(moved.start);
  const auto base = static_cast<std::int64_t>(moved.base);
  const bool is_edit = GST_CLOCK_TIME_IS_VALID(moved.stop);
  const std::int64_t new_start =
      std::clamp(start + origin_ - base, is_edit ? start : 0,
                 is_edit ? static_cast<std::int64_t>(moved.stop) : G_MAXINT64);
  moved.start = moved.position = new_start;
  moved.base = moved.time = std::max<std::int64_t>(base + new_start - start - origin_, 0);
  return moved;
}

GstPadProbeReturn Timeline::answer_duration(Track track, GstQuery* query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION)
    gst_query_parse_duration(query, &format, nullptr);
  if (format != GST_FORMAT_TIME) return GST_PAD_PROBE_OK;
  gint64 duration = -1;
  if (!gst_pad_peer_query_duration(static_pad(output(track), "sink"), format, &duration)) {
    return GST_PAD_PROBE_DROP;
  }
  const std::scoped_lock lock(mutex_);
  gst_query_set_duration(query, format,
                         duration > origin_position_ ? duration - origin_position_ : -1);
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace seamline::gst

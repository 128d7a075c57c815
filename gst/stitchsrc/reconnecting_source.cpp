#include "gst/stitchsrc/reconnecting_source.h"

#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>

#include <algorithm>
#include <utility>

#include "gst/gobject/errors.h"

namespace seamline::gst {
namespace {

using namespace std::chrono_literals;

constexpr auto first_retry = 125ms;
constexpr auto last_retry = 1000ms;
/// Cameras lock an account that tries a wrong password too often.
constexpr auto retry_after_refusal = 30s;
/// Covers a source's own fallback from UDP to TCP, and then the wait for a key frame.
constexpr auto first_frame_patience = 15s;
/// Some cameras refresh their picture bit by bit, and never send a key frame.
constexpr std::int64_t key_frame_patience = 10 * GST_SECOND;
/// A live frame that is stamped further ahead than this has a wrong timestamp.
constexpr std::int64_t furthest_ahead = 2 * GST_SECOND;
/// How much of a stream waits for a stalled pipeline before the oldest is dropped.
constexpr std::int64_t backlog = GST_SECOND / 2;

GstClockTime running_time_of(GstPad* pad, GstBuffer* buffer) {
  const auto event = adopt(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  const GstSegment* segment = nullptr;
  if (event) gst_event_parse_segment(event.get(), &segment);
  if (segment == nullptr || segment->format != GST_FORMAT_TIME) return GST_CLOCK_TIME_NONE;
  return gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
}

/// It never falls, because each change makes the sinks stumble.
void raise_latency(GstAppSrc* source, GstClockTime latency) {
  guint64 reported = 0;
  gst_app_src_get_latency(source, &reported, nullptr);
  if (latency > reported) gst_app_src_set_latency(source, latency, GST_CLOCK_TIME_NONE);
}

}  // namespace

ReconnectingSource::ReconnectingSource(GstBin* parent, Options options)
    : parent_(GST_ELEMENT(parent)), options_(std::move(options)) {
  options_.input.sound = options_.audio != nullptr;
  options_.input.camera = options_.input.independent = true;
  options_.input.failed = [this](const MediaInput::Failure& failure) {
    const std::scoped_lock lock(mutex_);
    connection_.failure = failure;
    changed_.notify_all();
  };
  thread_ = std::thread([this] { attempt(parent_, [&] { keep_connected(); }); });
}

ReconnectingSource::~ReconnectingSource() {
  hang_up();
  thread_.join();
}

void ReconnectingSource::hang_up() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

void ReconnectingSource::keep_connected() {
  const bool is_file = options_.input.location.scheme() == "file";
  Clock::duration retry = first_retry;
  std::string reported;
  while (true) {
    const Clock::time_point began = Clock::now();
    connect_until_failure();
    std::unique_lock lock(mutex_);
    if (closing_) return;
    const Connection ended = std::exchange(connection_, {});
    lock.unlock();

    const MediaInput::Failure failure = ended.failure.value_or(MediaInput::Failure{});
    if (ended.has_frames) {
      retry = first_retry;
      reported.clear();
    }
    // A file that has played simply starts again.
    if (std::exchange(reported, failure.reason) != failure.reason &&
        !(is_file && ended.has_frames)) {
      const std::string text =
          options_.input.location.camera_name(options_.camera) + ": " + failure.reason;
      post_warning(parent_, text + ". Connecting again", failure.details);
      post_state("disconnected", text.c_str());
    }
    const bool refused =
        failure.domain == GST_RESOURCE_ERROR && failure.code == GST_RESOURCE_ERROR_NOT_AUTHORIZED;
    lock.lock();
    if (changed_.wait_until(lock, began + (refused ? retry_after_refusal : retry),
                            [&] { return closing_; })) {
      return;
    }
    retry = std::min<Clock::duration>(2 * retry, last_retry);
  }
}

void ReconnectingSource::connect_until_failure() {
  StreamSink video{this, options_.video};
  StreamSink audio{this, options_.audio};
  std::optional<MediaInput> opened;
  try {
    opened.emplace(GST_BIN(parent_), options_.input);
  } catch (const std::runtime_error& error) {
    options_.input.failed({GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ, error.what()});
    return;
  }
  MediaInput& input = *opened;
  attach(video, input.video());
  if (options_.audio != nullptr) attach(audio, input.audio());

  std::unique_lock lock(mutex_);
  connection_ = {&input};
  connection_.deadline =
      Clock::now() +
      std::max<Clock::duration>(first_frame_patience, std::chrono::nanoseconds(options_.timeout));
  lock.unlock();
  if (gst_element_set_state(input.element(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    input.give_up("It cannot be opened");
  }

  lock.lock();
  while (!closing_ && !connection_.failure && Clock::now() < connection_.deadline) {
    changed_.wait_until(lock, Clock::time_point(connection_.deadline));
  }
  const char* reason = connection_.behind       ? "Its frames are too far behind the clock"
                       : connection_.has_frames ? "Its frames have stopped"
                                                : "It sends no frames";
  lock.unlock();
  input.give_up(reason);
}

void ReconnectingSource::attach(StreamSink& sink, GstPad* stream) {
  sink.pad = adopt(GST_PAD(gst_object_ref_sink(gst_pad_new("tap", GST_PAD_SINK))));
  GstPad* pad = sink.pad.get();
  gst_pad_set_element_private(pad, &sink);
  static constexpr auto sink_of = [](GstPad* self) -> StreamSink& {
    return *static_cast<StreamSink*>(gst_pad_get_element_private(self));
  };
  const GstPadChainFunction on_buffer = [](GstPad* self, GstObject*, GstBuffer* buffer) {
    return sink_of(self).feed->relay(sink_of(self), adopt(buffer));
  };
  const GstPadEventFunction on_event = [](GstPad* self, GstObject*, GstEvent* event) -> gboolean {
    ReconnectingSource& feed = *sink_of(self).feed;
    if (adopt(event)->type == GST_EVENT_EOS && sink_of(self).appsrc == feed.options_.video) {
      feed.connection_.input->give_up("Its stream has ended");
    }
    return TRUE;
  };
  const GstPadQueryFunction on_query = [](GstPad* self, GstObject*, GstQuery* query) -> gboolean {
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    }
    // A serialized query would wait for the frames ahead of it.
    return GST_QUERY_IS_SERIALIZED(query) ||
           gst_pad_peer_query(GST_BASE_SRC_PAD(sink_of(self).appsrc), query);
  };
  gst_pad_set_chain_function(pad, on_buffer);
  gst_pad_set_event_function(pad, on_event);
  gst_pad_set_query_function(pad, on_query);
  gst_pad_set_active(pad, TRUE);
  gst_pad_link_full(stream, pad, GST_PAD_LINK_CHECK_NOTHING);
}

/// A stream that is joined between key frames decodes to grey rubbish until the next.
bool ReconnectingSource::StreamSink::is_before_key_frame(const GstBuffer* frame,
                                                         std::int64_t time) {
  const std::int64_t until = GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED)
                                 ? wary_until.value_or(time + key_frame_patience)
                                 : INT64_MIN;
  wary_until = until;
  return time < until;
}

GstFlowReturn ReconnectingSource::relay(StreamSink& sink, Owned<GstBuffer> buffer) {
  if (!sink.live) {
    const auto query = adopt(gst_query_new_latency());
    gboolean live = TRUE;
    if (gst_pad_peer_query(sink.pad.get(), query.get())) {
      gst_query_parse_latency(query.get(), &live, &sink.latency, nullptr);
    }
    sink.live = live != FALSE;
    if (!live) sink.latency = 0;
  }
  const auto time = schedule(sink, running_time_of(sink.pad.get(), buffer.get()));
  if (!time) return GST_FLOW_FLUSHING;

  const GstClockTime duration = GST_BUFFER_DURATION_IS_VALID(buffer.get())
                                    ? std::max<GstClockTime>(buffer->duration, GST_MSECOND)
                                    : GST_SECOND / 60;
  const bool is_video = sink.appsrc == options_.video;
  if (is_video) {
    note_frame(*time, duration);
    if (sink.is_before_key_frame(buffer.get(), *time)) return GST_FLOW_OK;
  }
  // The stitcher applies the offset to the video, which waits here meanwhile.
  const std::int64_t offset = options_.time_offset();
  const std::int64_t shift = is_video ? 0 : offset;
  if (*time + shift < 0) return GST_FLOW_OK;
  auto* source = GST_APP_SRC(sink.appsrc);
  raise_latency(source, sink.latency + std::max<std::int64_t>(-shift, 0));
  gst_app_src_set_max_buffers(source, 2 + (backlog + std::max<std::int64_t>(offset, 0)) / duration);

  buffer = adopt(gst_buffer_make_writable(buffer.release()));
  buffer->pts = *time + shift;
  buffer->dts = GST_CLOCK_TIME_NONE;
  const auto caps = adopt(gst_pad_get_current_caps(sink.pad.get()));
  gst_app_src_push_sample(source,
                          adopt(gst_sample_new(buffer.get(), caps.get(), nullptr, nullptr)).get());
  return GST_FLOW_OK;
}

/// A buffer's time in the pipeline, once it is due. Nothing if the connection ends first.
std::optional<std::int64_t> ReconnectingSource::schedule(const StreamSink& sink,
                                                         GstClockTime running_time) {
  const std::int64_t arrival = now();
  const auto stamp = static_cast<std::int64_t>(running_time);
  if (stamp < 0) return arrival;
  if (sink.live == true) return stamp > arrival + furthest_ahead ? arrival : stamp;

  std::unique_lock lock(mutex_);
  connection_.origin = connection_.origin.value_or(arrival - stamp);
  const std::int64_t time = stamp + *connection_.origin;
  if (changed_.wait_for(lock, std::chrono::nanoseconds(time - arrival),
                        [&] { return connection_.failure.has_value(); })) {
    return std::nullopt;
  }
  return time;
}

void ReconnectingSource::note_frame(std::int64_t time, GstClockTime duration) {
  guint64 latency = 0;
  gst_app_src_get_latency(GST_APP_SRC(options_.video), &latency, nullptr);
  const auto patience = static_cast<std::int64_t>(std::max(options_.timeout, 3 * duration));
  // A new connection is the way to be rid of a backlog.
  const bool behind = now() - time > patience + static_cast<std::int64_t>(latency);
  std::unique_lock lock(mutex_);
  const bool first = !std::exchange(connection_.has_frames, true);
  connection_.behind = behind;
  if (first || !behind) connection_.deadline = Clock::now() + std::chrono::nanoseconds(patience);
  if (!first) return;
  changed_.notify_all();
  lock.unlock();
  post_state("connected", nullptr);
}

void ReconnectingSource::post_state(const char* state, const char* reason) const {
  GstStructure* change = gst_structure_new("stitchsrc", "camera", G_TYPE_INT, options_.camera,
                                           "state", G_TYPE_STRING, state, nullptr);
  if (reason != nullptr) gst_structure_set(change, "reason", G_TYPE_STRING, reason, nullptr);
  gst_element_post_message(parent_, gst_message_new_element(GST_OBJECT(parent_), change));
}

std::int64_t ReconnectingSource::now() const {
  return std::max<std::int64_t>(gst_element_get_current_running_time(parent_), 0);
}

}  // namespace seamline::gst

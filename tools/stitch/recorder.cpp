#include "tools/stitch/recorder.h"

#include <algorithm>
#include <utility>

#include "core/arguments.h"

namespace seamline::stitch {

using gst::adopt;

namespace {

constexpr int sample_rate = 48000;
constexpr GstClockTime default_still_time = 2 * GST_SECOND;

/// A muxer waits for whichever stream is behind, and one demuxer may be feeding both. What waits
/// here is compressed.
constexpr const char* endless_queue = "queue max-size-buffers=0 max-size-bytes=0 max-size-time=0";

GstPad* pad_of(GstElement* element, const char* name) {
  return adopt(gst_element_get_static_pad(element, name)).get();
}

GstClockTime running_time_of(GstPad* pad, GstBuffer* buffer) {
  const auto event = adopt(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  if (!event) return GST_CLOCK_TIME_NONE;
  const GstSegment* segment = nullptr;
  gst_event_parse_segment(event.get(), &segment);
  return gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
}

bool is_end(const GstPadProbeInfo* info) {
  return GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == GST_EVENT_EOS;
}

void link(GstElement* from, const char* pad, GstElement* to) {
  // What fits is only known once the elements have started.
  if (!gst_element_link_pads_full(from, pad, to, nullptr, GST_PAD_LINK_CHECK_TEMPLATE_CAPS)) {
    refuse(std::string(GST_OBJECT_NAME(from)) + " does not link to " + GST_OBJECT_NAME(to));
  }
}

}  // namespace

Recorder::Recorder() : pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))) {}

Recorder::~Recorder() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

GstElement* Recorder::add(const std::string& description) const {
  GError* error = nullptr;
  GstElement* element = gst_parse_bin_from_description_full(
      description.c_str(), TRUE, nullptr,
      GstParseFlags(GST_PARSE_FLAG_FATAL_ERRORS | GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS), &error);
  if (element == nullptr) refuse(std::string("GStreamer says: ") + adopt(error)->message);
  gst_bin_add(pipeline(), element);
  return element;
}

void Recorder::start(GstElement* source, const Recipe& recipe, const SoundEncoder* sound,
                     const std::string& file) {
  gst_bin_add(pipeline(), recipe.encoder);
  link(source, "src", recipe.encoder);
  raw_video_ = pad_of(recipe.encoder, "sink");
  GstElement* last = recipe.encoder;
  const auto append = [&](const std::string& description) {
    GstElement* next = add(description);
    link(last, "src", next);
    return last = next;
  };
  if (recipe.container->muxer != nullptr) {
    coded_video_ = pad_of(append(endless_queue), "src");
    muxer_ = add(recipe.container->muxer);
    gst_element_link_pads(last, "src", muxer_, "video_%u");
    last = muxer_;
  }
  file_ = append("filesink sync=false async=false");
  g_object_set(file_, "location", file.c_str(), nullptr);

  if (recipe.seconds > 0) limit_ = static_cast<GstClockTime>(recipe.seconds * GST_SECOND);
  if (muxer_ == nullptr) limit_ = 0;
  gst_pad_add_probe(
      raw_video_, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
      [](GstPad*, GstPadProbeInfo* info, gpointer self) {
        return static_cast<Recorder*>(self)->see_video(info);
      },
      this, nullptr);
  if (sound != nullptr) add_sound(source, *sound);

  const GstStateChangeReturn result = gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
  live_ = result == GST_STATE_CHANGE_NO_PREROLL;
  if (result != GST_STATE_CHANGE_FAILURE &&
      gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) {
    return;
  }
  wait();
  refuse("The pipeline does not start");
}

void Recorder::add_sound(GstElement* source, const SoundEncoder& encoder) {
  // The mixer starts at time 0, whatever the camera's offset, and fills gaps with silence. Not all
  // players would follow a track that starts late or jumps.
  GstElement* filter =
      add("capsfilter caps=\"audio/x-raw,channels=[1,2],rate=" + std::to_string(sample_rate) + '"');
  mixer_ = add("audiomixer alignment-threshold=20000000 discont-wait=200000000");
  GstElement* coder =
      add(std::string("audioconvert ! ") + encoder.element + ' ' + encoder.properties);
  sound_queue_ = add(endless_queue);
  link(source, "audio", filter);
  gst_element_link_many(filter, mixer_, coder, sound_queue_, nullptr);
  gst_pad_set_offset(pad_of(filter, "src"), -encoder.delay * GST_SECOND / sample_rate);

  // A muxer takes no new track once it has begun, and would write an empty one for a silent camera.
  video_block_ = gst_pad_add_probe(
      coded_video_, GstPadProbeType(GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER),
      [](GstPad*, GstPadProbeInfo*, gpointer) { return GST_PAD_PROBE_OK; }, nullptr, nullptr);
  coded_sound_ = pad_of(sound_queue_, "src");
  gst_pad_add_probe(
      coded_sound_, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
      [](GstPad*, GstPadProbeInfo* info, gpointer self) {
        return static_cast<Recorder*>(self)->see_sound(info);
      },
      this, nullptr);
}

GstPadProbeReturn Recorder::see_video(GstPadProbeInfo* info) {
  if (is_end(info)) {
    if (only_frame_ && muxer_ != nullptr) hold_still();
    video_ended_ = true;
  }
  if (!GST_IS_BUFFER(info->data)) return GST_PAD_PROBE_OK;
  GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
  const GstClockTime time = running_time_of(raw_video_, frame);
  only_frame_.reset(frames_ == 0 ? gst_buffer_ref(frame) : nullptr);
  if (frames_ == 0) {
    origin_ = time;
  } else if (time - origin_ + GST_MSECOND >= limit_) {
    gst_pad_send_event(raw_video_, gst_event_new_eos());
    return GST_PAD_PROBE_DROP;
  }
  reached_ = time - origin_ + GST_BUFFER_DURATION(frame);
  ++frames_;
  return GST_PAD_PROBE_OK;
}

/// Still pictures give one frame, which is too short to watch.
void Recorder::hold_still() {
  const gst::Owned<GstBuffer> still = std::move(only_frame_);
  const GstClockTime length = has_limit() ? limit_.load() : default_still_time;
  for (GstFlowReturn flow = GST_FLOW_OK;
       flow == GST_FLOW_OK && reached_ + GST_MSECOND < std::min(length, limit_.load());) {
    GstBuffer* copy = gst_buffer_copy(still.get());
    GST_BUFFER_PTS(copy) += reached_;
    flow = gst_pad_chain(raw_video_, copy);
  }
}

GstPadProbeReturn Recorder::see_sound(GstPadProbeInfo* info) {
  if (GST_IS_BUFFER(info->data)) {
    const GstClockTime time = running_time_of(coded_sound_, GST_PAD_PROBE_INFO_BUFFER(info));
    // A live stream's sound runs while the cameras are still connecting.
    if (live_ && (frames_ == 0 || time < origin_)) return GST_PAD_PROBE_DROP;
    if (!has_sound_.exchange(true)) gst_element_link_pads(sound_queue_, "src", muxer_, "audio_%u");
    if (GST_CLOCK_TIME_IS_VALID(time) && time - origin_ >= limit_) {
      gst_pad_push_event(coded_sound_, gst_event_new_eos());
      return GST_PAD_PROBE_DROP;
    }
  } else if (!is_end(info)) {
    return GST_PAD_PROBE_OK;
  }
  if (video_block_ != 0) gst_pad_remove_probe(coded_video_, std::exchange(video_block_, 0));
  return GST_PAD_PROBE_OK;
}

void Recorder::end() {
  limit_ = reached_.load();
  // The next frame would do this too, but a source may have stalled.
  gst_pad_send_event(raw_video_, gst_event_new_eos());
}

/// The sound may be many seconds behind the video, so it gets to catch up for as long as it moves.
void Recorder::end_stalled_sound() {
  constexpr gint64 patience = 5 * G_USEC_PER_SEC;
  if (sound_queue_ == nullptr || !video_ended_ || !has_limit()) return;
  gint64 position = 0;
  gst_element_query_position(mixer_, GST_FORMAT_TIME, &position);
  const gint64 now = g_get_monotonic_time();
  if (std::exchange(sound_position_, position) != position || sound_moved_at_ == 0) {
    sound_moved_at_ = now;
  } else if (now - sound_moved_at_ > patience) {
    gst_pad_send_event(pad_of(sound_queue_, "sink"), gst_event_new_eos());
  }
}

bool Recorder::wait(const std::function<void(GstMessage*)>& see) {
  end_stalled_sound();
  GstBus* bus = GST_ELEMENT_BUS(pipeline());
  for (auto message = adopt(gst_bus_timed_pop(bus, 50 * GST_MSECOND)); message;
       message = adopt(gst_bus_pop(bus))) {
    if (message->type == GST_MESSAGE_ERROR) throw_error(message.get());
    if (message->type == GST_MESSAGE_EOS) return false;
    if (message->type == GST_MESSAGE_LATENCY) gst_bin_recalculate_latency(pipeline());
    if (see) see(message.get());
  }
  return true;
}

void Recorder::throw_error(GstMessage* message) const {
  GError* parsed = nullptr;
  gchar* debug = nullptr;
  gst_message_parse_error(message, &parsed, &debug);
  const auto error = adopt(parsed);
  const std::string details = gst::take_string(debug);
  if (message->src != GST_OBJECT(file_)) throw std::runtime_error(error->message);
  // filesink's own words name the draft, and the system's end its details.
  if (g_error_matches(parsed, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT)) {
    throw WriteError(g_strerror(ENOSPC));
  }
  const std::size_t colon = details.rfind(": ");
  throw WriteError(colon == std::string::npos ? error->message : details.substr(colon + 2));
}

}  // namespace seamline::stitch

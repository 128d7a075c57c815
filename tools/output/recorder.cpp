#include "tools/output/recorder.h"

#include <gst/audio/audio.h>

#include <algorithm>
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"

namespace seamline::output {
namespace {

using namespace std::chrono_literals;

constexpr GstClockTime default_still_time = 2 * GST_SECOND;

/// Raw frames that wait for a live encoder, before the oldest is dropped.
constexpr const char* leaky_video_queue =
    "queue leaky=downstream max-size-time=500000000 max-size-bytes=1000000000 max-size-buffers=0";
/// The first frame may come this much later than its sound.
constexpr const char* leaky_sound_queue =
    "queue leaky=downstream max-size-time=5000000000 max-size-bytes=0 max-size-buffers=0";

/// A live MP4 muxer writes a frame only when two more have come, so longer frames are repeated.
constexpr GstClockTime longest_mp4_frame = GST_SECOND / 2;

/// How long a stream may stand still once the recording is to end.
struct Patience {
  std::chrono::seconds video;  ///< An encoder may be slow to drain.
  std::chrono::seconds sound;  ///< It may be far behind, but seldom goes on after an error.
};
constexpr Patience usual_patience{.video = 60s, .sound = 5s};
constexpr Patience patience_after_error{.video = 10s, .sound = 1s};

GstClockTime running_time_of(GstPad* pad, GstBuffer* buffer) {
  const auto event = gst::adopt(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  if (!event) return GST_CLOCK_TIME_NONE;
  const GstSegment* segment = nullptr;
  gst_event_parse_segment(event.get(), &segment);
  return gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
}

}  // namespace

Recorder::Recorder(const Recipe& recipe)
    : bin_(GST_BIN(gst_object_ref_sink(gst_bin_new(nullptr)))),
      destination_(recipe.destination),
      is_unrepeatable_(recipe.is_unrepeatable),
      on_frame_(recipe.on_frame),
      muxer_(bin_.get(), destination_),
      encoder_(recipe.encoder) {
  if (recipe.seconds > 0) limit_ = static_cast<GstClockTime>(recipe.seconds * GST_SECOND);
  if (destination_.is_one_picture()) limit_ = 0;
  add_video();
  if (recipe.sound != nullptr) add_sound(*recipe.sound);
}

void Recorder::attach(GstPad* video, GstPad* sound) {
  auto* bin = GST_ELEMENT(bin_.get());
  gst_bin_add(GST_BIN(GST_ELEMENT_PARENT(GST_PAD_PARENT(video))), bin);
  // What fits is only known once the elements have started.
  const auto link = [&](GstPad* from, const char* to) {
    if (from == nullptr || gst_pad_link_full(from, gst::static_pad(bin, to),
                                             GST_PAD_LINK_CHECK_NOTHING) != GST_PAD_LINK_OK) {
      refuse(std::string("The source has no free pad for the ") + to);
    }
  };
  link(video, "video");
  if (sound_encoder_ != nullptr) link(sound, "sound");
}

void Recorder::add_video() {
  gst_bin_add(bin_.get(), encoder_);
  GstElement* first = encoder_;
  if (destination_.live) {
    first = add_described(bin_.get(), leaky_video_queue);
    gst_element_link_pads_full(first, "src", encoder_, "sink", GST_PAD_LINK_CHECK_NOTHING);
  }
  add_input("video", first);
  raw_video_ = gst::static_pad(encoder_, "sink");
  add_probe<&Recorder::see_video>(raw_video_, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, this);
  add_queue(video_, encoder_, 3 * GST_SECOND);
  muxer_.link_video(gst::static_pad(video_.queue, "src"));
}

void Recorder::add_sound(const SoundEncoder& encoder) {
  const auto add = [&](const std::string& text) { return add_described(bin_.get(), text); };
  const std::string caps = "capsfilter caps=\"audio/x-raw,rate=" + std::to_string(sound_rate);
  // The mixer starts at time 0, whatever the camera's offset, and fills gaps with silence. Not all
  // players would follow a track that starts late or jumps.
  const std::string mixer = "audiomixer alignment-threshold=20000000 discont-wait=200000000";
  sound_filter_ = add(caps + ",channels=[1,2]\"");
  add_input("sound", sound_filter_);
  encoder_delay_ = encoder.delay;
  sound_encoder_ = add(std::string("audioconvert ! ") + encoder.element + ' ' + encoder.properties);
  if (destination_.live) {
    // It goes on by the clock when the sound stalls or never starts, for the muxer waits for sound.
    GstElement* queue = add(leaky_sound_queue);
    gst_element_link_many(sound_filter_, add(mixer + " force-live=true latency=500000000"),
                          add(caps + ",channels=2,format=" GST_AUDIO_NE(F32) "\""), queue,
                          sound_encoder_, nullptr);
    // With a clock and no base time yet, it would run ahead, and then drop the sound as late.
    until_playing_.close(gst::static_pad(queue, "sink"));
    until_first_frame_.close(gst::static_pad(queue, "src"));
    add_probe<&Recorder::clip_sound>(gst::static_pad(sound_encoder_, "sink"),
                                     GST_PAD_PROBE_TYPE_BUFFER, this);
    hide_encoder_delay();
  } else {
    gst_element_link_many(sound_filter_, add(mixer), sound_encoder_, nullptr);
    until_first_frame_.close(gst::static_pad(sound_filter_, "sink"));
  }
  add_queue(sound_, sound_encoder_, 60 * GST_SECOND);
  add_probe<&Recorder::see_sound>(gst::static_pad(sound_.queue, "src"),
                                  GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, this);
  // A muxer takes no new track once it has begun, and would write an empty one for a silent camera.
  until_sound_is_known_.close(gst::static_pad(video_.queue, "src"));
}

void Recorder::hide_encoder_delay() {
  if (muxer_.skips_priming()) {
    priming_ = encoder_delay_;
  } else {
    gst_pad_set_offset(gst::static_pad(sound_filter_, "src"),
                       -encoder_delay_ * GST_SECOND / sound_rate);
  }
}

/// A muxer waits for whichever stream is behind. One demuxer may be feeding both, so only a live
/// stream's queue can have a limit.
void Recorder::add_queue(Track& track, GstElement* encoder, GstClockTime live_limit) {
  track.queue = add_described(bin_.get(), "queue max-size-buffers=0 max-size-bytes=0");
  g_object_set(track.queue, "max-size-time", destination_.live ? live_limit : 0, nullptr);
  gst_element_link_pads_full(encoder, "src", track.queue, "sink", GST_PAD_LINK_CHECK_NOTHING);
  add_probe<&Track::see_arrival>(gst::static_pad(track.queue, "sink"),
                                 GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, &track);
}

void Recorder::add_input(const char* name, GstElement* first) {
  gst_element_add_pad(GST_ELEMENT(bin_.get()),
                      gst_ghost_pad_new(name, gst::static_pad(first, "sink")));
}

GstPadProbeReturn Recorder::Track::see_arrival(GstPadProbeInfo* info) {
  if (GST_IS_BUFFER(info->data)) moved_at = Clock::now();
  if (is_event(info, GST_EVENT_EOS)) ended = true;
  return GST_PAD_PROBE_OK;
}

GstPadProbeReturn Recorder::see_video(GstPadProbeInfo* info) {
  if (is_event(info, GST_EVENT_EOS)) {
    if (only_frame_ && destination_.container->is_video()) hold_still();
    // Live sound has no end of its own.
    if (destination_.live) limit_ = reached_.load();
    video_ended_ = true;
  }
  if (!GST_IS_BUFFER(info->data) || splitting_) return GST_PAD_PROBE_OK;
  GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
  const GstClockTime running_time = running_time_of(raw_video_, frame);
  if (frames_ == 0) start_at(running_time);
  const GstClockTime time = running_time - origin_;
  const GstClockTime duration = GST_BUFFER_DURATION(frame);
  only_frame_.reset(frames_ == 0 ? gst_buffer_ref(frame) : nullptr);
  if (const GstClockTime due = std::min(time, limit_.load()); due > reached_ && duration > 0) {
    dropped_ += gst_util_uint64_scale_round(due - reached_, 1, duration);
  }
  if (frames_ > 0 && time + GST_MSECOND >= limit_) {
    gst_pad_send_event(raw_video_, gst_event_new_eos());
    return GST_PAD_PROBE_DROP;
  }
  reached_ = time + duration;
  ++frames_;
  if (on_frame_) on_frame_(frame, time);
  if (!destination_.live || destination_.container->layout != Layout::mp4 ||
      duration <= longest_mp4_frame) {
    return GST_PAD_PROBE_OK;
  }
  split(frame, std::min(duration, limit_ - time));
  return GST_PAD_PROBE_DROP;
}

/// The file starts with the first frame, however long the cameras took to connect.
void Recorder::start_at(GstClockTime time) {
  origin_ = time;
  if (destination_.live) {
    for (GstElement* encoder : {encoder_, sound_encoder_}) {
      if (encoder == nullptr) continue;
      gst_pad_set_offset(gst::static_pad(encoder, "src"), -static_cast<gint64>(time));
    }
  } else {
    if (!destination_.is_one_picture() && is_unrepeatable_ && is_unrepeatable_()) {
      muxer_.make_live();
    }
    if (sound_filter_ != nullptr) hide_encoder_delay();
  }
  until_first_frame_.open();
}

/// Encodes short copies of a frame, which together last for `length`.
void Recorder::split(GstBuffer* frame, GstClockTime length) {
  const guint64 count = gst_util_uint64_scale_ceil(length, 1, longest_mp4_frame);
  splitting_ = true;
  for (guint64 i = 0; i < count; ++i) {
    GstBuffer* copy = gst_buffer_copy(frame);
    GST_BUFFER_DURATION(copy) = length / count;
    GST_BUFFER_PTS(copy) += i * GST_BUFFER_DURATION(copy);
    if (gst_pad_chain(raw_video_, copy) != GST_FLOW_OK) break;
  }
  splitting_ = false;
}

/// Still pictures give one frame, which is too short to watch.
void Recorder::hold_still() {
  const gst::Owned<GstBuffer> still = std::move(only_frame_);
  const GstClockTime length = has_limit() ? limit_.load() : default_still_time;
  while (reached_ + GST_MSECOND < std::min(length, limit_.load())) {
    GstBuffer* copy = gst_buffer_copy(still.get());
    GST_BUFFER_PTS(copy) += reached_;
    if (gst_pad_chain(raw_video_, copy) != GST_FLOW_OK) return;
  }
}

/// A fragmented file cannot say that a track starts late, so the sound starts with the picture.
GstPadProbeReturn Recorder::clip_sound(GstPadProbeInfo* info) {
  GstBuffer* sound = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  info->data = sound;
  // When its first input comes, the mixer stamps one buffer 0. Its count of samples stays true.
  sound->pts = gst_util_uint64_scale(sound->offset, GST_SECOND, sound_rate);
  sound->duration = gst_util_uint64_scale(sound->offset_end, GST_SECOND, sound_rate) - sound->pts;
  // Clipping must leave a sample.
  if (sound->pts + sound->duration <= origin_ + GST_SECOND / sound_rate) return GST_PAD_PROBE_DROP;
  GstSegment wanted;
  gst_segment_init(&wanted, GST_FORMAT_TIME);
  wanted.start = origin_;
  constexpr int sample_bytes = 2 * sizeof(float);
  info->data = gst_audio_buffer_clip(sound, &wanted, sound_rate, sample_bytes);
  return GST_PAD_PROBE_OK;
}

GstPadProbeReturn Recorder::see_sound(GstPadProbeInfo* info) {
  GstPad* coded = gst::static_pad(sound_.queue, "src");
  if (GST_IS_BUFFER(info->data)) {
    const GstClockTime time = running_time_of(coded, GST_PAD_PROBE_INFO_BUFFER(info));
    if (!has_sound_.exchange(true)) {
      muxer_.link_sound(coded, priming_);
    } else if (GST_CLOCK_TIME_IS_VALID(time) && has_limit() &&
               time >= limit_ + priming_ * GST_SECOND / sound_rate) {
      gst_pad_push_event(coded, gst_event_new_eos());
      return GST_PAD_PROBE_DROP;
    }
  } else if (!is_event(info, GST_EVENT_EOS)) {
    return GST_PAD_PROBE_OK;
  }
  until_sound_is_known_.open();
  return GST_PAD_PROBE_OK;
}

void Recorder::see(GstMessage* message) {
  if (GST_STATE(bin_.get()) == GST_STATE_PLAYING) until_playing_.open();
  if (message->type != GST_MESSAGE_ERROR) return;
  GError* error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  fail(gst::adopt(error)->message);
  // An encoder that has failed passes on no end.
  if (gst_object_has_as_ancestor(message->src, GST_OBJECT(encoder_))) cut(video_);
  if (muxer_.stops_with(message->src)) abandoned_ = true;
}

void Recorder::end() {
  limit_ = std::min(limit_.load(), reached_.load());
  // The next frame would do this too, but a source may have stalled.
  if (!video_ended_) send_end(raw_video_);
  if (!ending_since_) ending_since_ = Clock::now();
}

void Recorder::fail(const std::string& reason) {
  if (!failure_.empty()) return;
  failure_ = reason;
  end();
}

/// The event waits for the stream's own thread, which may be stuck.
void Recorder::send_end(GstPad* pad) {
  ends_on_their_way_.push_back(
      std::async(std::launch::async, [pad] { gst_pad_send_event(pad, gst_event_new_eos()); }));
}

void Recorder::cut(Track& track) {
  if (track.queue != nullptr && !std::exchange(track.cut, true)) {
    send_end(gst::static_pad(track.queue, "sink"));
  }
}

bool Recorder::is_over() {
  const Clock::time_point now = Clock::now();
  if (!ending_since_ && video_ended_ && has_limit()) ending_since_ = now;
  if (ending_since_) {
    const auto idle = [&](const Track& track) {
      return now - std::max(*ending_since_, track.moved_at.load());
    };
    const Patience patience = failure_.empty() ? usual_patience : patience_after_error;
    if (idle(sound_) > patience.sound) cut(sound_);
    if (idle(video_) > patience.video && !video_.ended) {
      fail("The encoder does not finish");
      cut(video_);
    }
  }
  const bool has_no_video =
      (frames_ == 0 && (video_ended_ || ending_since_)) || (video_.ended && video_.is_empty());
  return muxer_.is_done() || abandoned_ || has_no_video;
}

std::string Recorder::close() {
  if (failure_.empty() && frames_ == 0) failure_ = "The cameras gave no frame";
  if (video_.is_empty()) {
    muxer_.discard();
    throw std::runtime_error(failure_.empty() ? "The encoder gave no frame" : failure_);
  }
  return muxer_.close(failure_);
}

}  // namespace seamline::output

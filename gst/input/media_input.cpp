#include "gst/input/media_input.h"

#include <gst/audio/audio.h>

#include <memory>
#include <stdexcept>
#include <utility>

#include "gst/input/chapter_list.h"
#include "gst/input/colour_labels.h"
#include "gst/input/deep_picture.h"
#include "gst/input/demuxing.h"
#include "gst/input/held_frames.h"
#include "gst/input/lead_in.h"
#include "gst/input/picture_stream.h"
#include "gst/input/source.h"
#include "gst/input/stream_headers.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

constexpr const char* no_whole_picture = "It is truncated or damaged: it holds no whole picture";
/// A camera's sound may start after its picture. It has none if none has come by this frame.
constexpr std::size_t packets_before_no_sound = 150;

/// audioconvert cannot mix channels that have no positions.
void position_channels(GstStructure* format) {
  int channels = 0;
  guint64 mask = 0;
  gst_structure_get_int(format, "channels", &channels);
  gst_structure_get(format, "channel-mask", GST_TYPE_BITMASK, &mask, nullptr);
  if (channels < 2 || channels > GST_AUDIO_CHANNEL_POSITION_SURROUND_RIGHT || mask != 0) return;
  mask = gst_audio_channel_get_fallback_mask(channels);
  gst_structure_set(format, "channel-mask", GST_TYPE_BITMASK,
                    mask != 0 ? mask : (guint64{1} << channels) - 1, nullptr);
}

/// Every packet is a whole picture by now, and FFmpeg's JPEG decoder wants to be told so.
void label_video_packets(GstStructure* format) {
  set_parser_colorimetry_aside(format);
  if (gst_structure_has_name(format, "image/jpeg")) {
    gst_structure_set(format, "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
  }
}

void link_unchecked(GstElement* from, GstElement* to) {
  gst_element_link_pads_full(from, "src", to, "sink", GST_PAD_LINK_CHECK_NOTHING);
}

}  // namespace

MediaInput::MediaInput(GstBin* parent, Options options)
    : options_(std::move(options)),
      chapters_(has_chapters(options_.location.local_path())
                    ? std::make_unique<ChapterSource>(options_.location.local_path(),
                                                      options_.location.track().value_or(1),
                                                      options_.sound)
                    : nullptr),
      bin_(make_element("bin", options_.name.c_str())),
      source_(chapters_ ? adopt(GST_ELEMENT(gst_object_ref(chapters_->element())))
                        : make_source(options_.location, options_.latency_ms)),
      timeline_(bin(), {.video = options_.video,
                        .audio = options_.sound,
                        .camera = options_.camera && options_.location.scheme() != "file",
                        .source = source_.get(),
                        .decided = [this](FrameRate rate) { begin(rate); }}) {
  if (options_.independent) {
    gst_element_set_locked_state(element(), TRUE);
    g_object_set(element(), "async-handling", TRUE, nullptr);
  }
  if (options_.video) add_video_branch();
  if (options_.sound) add_audio_branch();
  for (const GList* child = GST_BIN_CHILDREN(bin()); child != nullptr; child = child->next) {
    branches_.push_back(GST_ELEMENT(child->data));
  }
  gst_bin_add(bin(), source_.get());
  if (options_.set_up_source) options_.set_up_source(source_.get());
  for_source_pads(source_.get(),
                  [this](GstPad* pad) { chapters_ ? take_stream(pad, true) : parse(pad); });

  gst_bin_add(parent, element());
  intercept_messages(element(), [this](GstMessage* message) { return take(message); });
}

MediaInput::~MediaInput() {
  failed_ = true;  // Sources complain of being interrupted.
  discard(element());
}

void MediaInput::add_video_branch() {
  const auto failed = [this](const std::string& reason) {
    give_up("Its video cannot be decoded: " + reason);
  };
  GstElement* packets = timeline_.output(Track::video);
  edit_caps(static_pad(packets, "src"), label_video_packets);
  StreamDecoder& decoder =
      video_decoder_.emplace(bin(), "video-decoder", options_.hardware, failed);
  FrameConverter& converter = converter_.emplace(bin(), decoder.input(), failed);
  GstElement* frames = add_element(bin(), "queue", "frames");
  g_object_set(frames, "max-size-buffers", 2U, "max-size-bytes", 0U, "max-size-time", guint64{0},
               nullptr);
  link_unchecked(packets, decoder.element());
  link_unchecked(decoder.element(), converter.element());
  link_unchecked(converter.element(), frames);
  if (!options_.camera) hold_frames_at_ends_of_seeks(decoder.input(), decoder.output());
  if (!options_.camera) show_first_frame_from_start(converter.output());
  video_ = add_output("video", frames);
}

void MediaInput::add_audio_branch() {
  GstElement* packets = timeline_.output(Track::audio);
  flag_stream_headers(static_pad(packets, "src"));
  const StreamDecoder& decoder = audio_decoder_.emplace(
      bin(), "audio-decoder", false, [this](const std::string& reason) { lose_sound(reason); });
  edit_caps(decoder.output(), position_channels);
  GstElement* converter = add_element(bin(), "audioconvert");
  GstElement* resampler = add_element(bin(), "audioresample");
  // A muxer takes no sound until the video encoder has filled up.
  GstElement* sound = add_element(bin(), "queue", "sound");
  g_object_set(sound, "max-size-buffers", 0U, "max-size-time", guint64{10 * GST_SECOND}, nullptr);
  link_unchecked(packets, decoder.element());
  link_unchecked(decoder.element(), converter);
  link_unchecked(converter, resampler);
  link_unchecked(resampler, sound);
  audio_ = add_output("audio", sound);
}

GstPad* MediaInput::add_output(const char* name, GstElement* last) {
  GstPad* output = gst_ghost_pad_new(name, static_pad(last, "src"));
  limit_seeks(output, seeks_);
  gst_element_add_pad(element(), output);
  if (video_ != nullptr) return output;
  add_probe(output, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [this](GstPad*, GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS) end();
    return GST_PAD_PROBE_OK;
  });
  return output;
}

/// Each of a source's pads has a parsebin of its own, so that none waits for another.
void MediaInput::parse(GstPad* source) {
  GstElement* parser = make_parsebin();
  if (parser == nullptr) {
    give_up("GStreamer has no parsebin: install its base plugins");
    return;
  }
  // TGA has no signature.
  if (g_ascii_strcasecmp(options_.location.local_path().extension().c_str(), ".tga") == 0) {
    set_if_present(parser, "sink-caps", "image/x-tga");
  }
  const auto in_container = std::make_shared<std::atomic<bool>>(false);
  for_new_children(parser, [=, this](GstElement* child) {
    GstElementFactory* factory = gst_element_get_factory(child);
    const bool was_in_container = *in_container;
    if (is_of_class(factory, "Demux") || is_of_class(factory, "Depayloader")) *in_container = true;
    prepare_for_parsing(child, options_.location, options_.latency_ms);
    if (!options_.camera) length_.watch(child);
    // In a playlist, seeks go to the playlist's demuxer.
    if (const auto seeks = seeks_of(child); seeks && !was_in_container) *seeks_ = *seeks;
  });
  for_source_pads(parser, [=, this](GstPad* stream) {
    try {
      take_stream(stream, *in_container || !options_.location.is_recording());
    } catch (const std::runtime_error& missing) {
      give_up(missing.what());
    }
  });
  gst_bin_add(bin(), parser);
  gst_pad_link_full(source, static_pad(parser, "sink"), GST_PAD_LINK_CHECK_NOTHING);
  gst_element_sync_state_with_parent(parser);
}

/// The first stream of each kind is used.
void MediaInput::take_stream(GstPad* stream, bool from_container) {
  has_streams_ = true;
  // Nothing links them to the source yet, so the bin may have started that first.
  for (GstElement* element : branches_) gst_element_sync_state_with_parent(element);
  const auto caps = caps_at(stream);
  const std::string_view type = media_type(caps.get());
  GST_CAT_INFO_OBJECT(input_log(), element(), "found %" GST_PTR_FORMAT, caps.get());
  if (type.starts_with("audio/")) timeline_.add(Track::audio, stream);
  if (!from_container && (type.starts_with("multipart/") || type.starts_with("application/"))) {
    give_up("GStreamer has no demuxer for " + std::string(type));
  }
  if (!type.starts_with("video/") && !type.starts_with("image/")) return;
  if (const auto track = options_.location.track(); track && !chapters_) {
    if (++video_tracks_ != stored_track({options_.location.local_path(), *track}).number) return;
  }
  if (type.starts_with("image/") && !from_container) {
    is_picture_file_ = true;
    *seeks_ = Seeks::both_ways;
    stream = frame_pictures(bin(), stream, caps.get());
    if (type == "image/png" || type == "image/tiff") decode_deep_pictures(stream);
  }
  if (from_container && *seeks_ == Seeks::both_ways)
    check_backward_packets(stream, std::bind_front(&MediaInput::give_up, this));
  if (!timeline_.add(Track::video, stream)) {
    if (options_.video) options_.warn("has more than one video track, and only the first is used");
  } else if (options_.camera && options_.sound) {
    add_probe(stream, GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad*, GstPadProbeInfo*) {
      if (timeline_.packets_seen(Track::video) < packets_before_no_sound) return GST_PAD_PROBE_OK;
      if (!timeline_.has(Track::audio)) options_.warn("has no audio");
      return GST_PAD_PROBE_REMOVE;
    });
  }
}

std::string MediaInput::lack_of_video() const {
  const auto track = options_.location.track();
  return "It has no video" + (track ? " track " + std::to_string(*track) : "");
}

void MediaInput::begin(FrameRate rate) {
  if (options_.found_rate) options_.found_rate(rate);
  if (!timeline_.has(Track::video)) give_up(lack_of_video());
  if (!options_.sound || options_.camera || timeline_.has(Track::audio)) return;
  options_.warn("has no audio");
  // Whatever takes the sound would wait for it for ever.
  GstPad* input = static_pad(timeline_.output(Track::audio), "sink");
  gst_pad_send_event(input, gst_event_new_stream_start("no-sound"));
  gst_pad_send_event(input, gst_event_new_eos());
}

void MediaInput::lose_sound(const std::string& reason) {
  if (options_.camera) {
    options_.warn("has audio that cannot be decoded: " + reason);
  } else {
    give_up("Its audio cannot be decoded: " + reason);
  }
}

/// The last of the frames, or of the sound if there are none, has come out.
void MediaInput::end() {
  const auto& decoder = video_decoder_ ? video_decoder_ : audio_decoder_;
  if (interrupted_ || (decoder && decoder->is_refused())) return;
  std::unique_lock lock(mutex_);
  const std::optional<Failure> deferred = deferred_;
  lock.unlock();
  if (const std::string shortfall = length_.shortfall(); !shortfall.empty()) give_up(shortfall);
  if (deferred) fail(*deferred);
  if (timeline_.packets_seen(Track::video) == 0) give_up(no_whole_picture);
}

/// False for a message that the parent is to get.
bool MediaInput::take(GstMessage* message) {
  switch (GST_MESSAGE_TYPE(message)) {
    case GST_MESSAGE_ERROR: take_error(message); return true;
    case GST_MESSAGE_WARNING:
      // jpegparse warns of every note from a camera that it cannot read.
      if (!options_.camera && !is_picture_file_)
        options_.warn("gives a warning: " + describe(message).reason);
      return true;
    case GST_MESSAGE_NEED_CONTEXT:
    case GST_MESSAGE_HAVE_CONTEXT: return false;
    // These may quote the whole URI.
    case GST_MESSAGE_ELEMENT:
    case GST_MESSAGE_INFO:
    case GST_MESSAGE_PROGRESS:
    case GST_MESSAGE_STREAM_COLLECTION:
    case GST_MESSAGE_STREAMS_SELECTED:
    case GST_MESSAGE_TAG: return true;
    default: return options_.independent;
  }
}

void MediaInput::take_error(GstMessage* message) {
  GstObject* culprit = GST_MESSAGE_SRC(message);
  const bool is_parser = GST_IS_ELEMENT(culprit) &&
                         is_of_class(gst_element_get_factory(GST_ELEMENT(culprit)), "Parser");
  const bool is_upstream = is_parser || culprit == GST_OBJECT(source_.get()) ||
                           GST_OBJECT_PARENT(culprit) != GST_OBJECT(element());
  const bool has_packets = timeline_.packets_seen(Track::video) > 0;
  if (has_streams_ && !timeline_.has(Track::video) && !options_.camera) {
    give_up(lack_of_video());
  } else if (is_parser && !has_packets && !options_.camera) {
    give_up(no_whole_picture);
  } else if (has_packets && is_upstream && !options_.camera) {
    // What follows a whole picture in its file does not matter.
    const std::scoped_lock lock(mutex_);
    if (!deferred_ && !is_picture_file_) deferred_ = describe(message);
  } else {
    fail(describe(message));
  }
}

MediaInput::Failure MediaInput::describe(GstMessage* message) const {
  GError* parsed = nullptr;
  gchar* debug = nullptr;
  (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR
       ? gst_message_parse_error
       : gst_message_parse_warning)(message, &parsed, &debug);
  const auto error = adopt(parsed);
  Failure failure{error->domain, error->code, error->message, take_string(debug)};
  if (options_.location.is_revealed_by(failure.reason)) {
    failure.reason = take_string(gst_error_get_message(error->domain, error->code));
  }
  if (options_.location.is_revealed_by(failure.details)) failure.details.clear();
  if (failure.reason.ends_with('.')) failure.reason.pop_back();
  return failure;
}

void MediaInput::give_up(const std::string& reason) {
  fail({GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, reason});
}

void MediaInput::fail(const Failure& failure) {
  if (!failed_.exchange(true)) options_.failed(failure);
}

}  // namespace seamline::gst

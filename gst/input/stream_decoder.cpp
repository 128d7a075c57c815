#include "gst/input/stream_decoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gst/base/running_time.h"
#include "gst/input/colour_labels.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// No decoder holds more frames back. NVIDIA's may take packets for ever, and give nothing.
constexpr std::size_t most_unanswered = 64;
/// Past this, a decoder that takes over starts in the middle of a group of pictures.
constexpr gsize most_history_bytes = 128 << 20;

bool is_key_frame(const Owned<GstBuffer>& packet) {
  return !GST_BUFFER_FLAG_IS_SET(packet.get(), GST_BUFFER_FLAG_DELTA_UNIT);
}

/// Such a change comes with a key frame. It may need another decoder, and older packets do not fit.
bool is_another_coding(const GstCaps* old, const GstCaps* caps) {
  const auto differs = [&](const char* field) {
    const GValue* before = gst_structure_get_value(gst_caps_get_structure(old, 0), field);
    const GValue* after = gst_structure_get_value(gst_caps_get_structure(caps, 0), field);
    return before != nullptr && after != nullptr &&
           gst_value_compare(before, after) != GST_VALUE_EQUAL;
  };
  return media_type(old) != media_type(caps) ||
         std::ranges::any_of(std::array{"width", "height", "profile", "mpegversion"}, differs);
}

/// FFmpeg's plugin crashes if it lends its buffers for a pixel format that GStreamer lacks.
bool has_ordinary_pixels(const GstCaps* caps) {
  const GstStructure* format = gst_caps_get_structure(caps, 0);
  const char* chroma = gst_structure_get_string(format, "chroma-format");
  guint bits = 0;
  gst_structure_get_uint(format, "bit-depth-luma", &bits);
  return (g_strcmp0(chroma, "4:2:0") == 0 || g_strcmp0(chroma, "4:2:2") == 0) &&
         (bits == 8 || bits == 10);
}

/// These paint each frame over the last. In buffers of their own, FFmpeg's plugin gives every frame
/// the time of the first (1.22 to 1.28).
bool paints_over(std::string_view decoder) {
  constexpr std::array names{"avdec_camtasia", "avdec_cinepak", "avdec_flashsv",  "avdec_flashsv2",
                             "avdec_gif",      "avdec_msrle",   "avdec_msvideo1", "avdec_qtrle",
                             "avdec_rpza",     "avdec_smc",     "avdec_tscc2",    "avdec_vmnc"};
  return std::ranges::find(names, decoder) != names.end();
}

bool is_flow_failure(GstFlowReturn flow) { return flow < GST_FLOW_EOS; }

}  // namespace

StreamDecoder::StreamDecoder(GstBin* parent, const char* name, bool hardware,
                             std::function<void(const std::string&)> failed)
    : Stage(parent, name), hardware_(hardware), failed_(std::move(failed)) {
  add_probe(output(), GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad*, GstPadProbeInfo* info) {
    if (in_hardware_) restore_duration(info);
    skipped_times_.restore(info);
    if (GstBuffer* packet = packet_to_stamp_from_) {
      gst_buffer_copy_into(writable_buffer(info), packet, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    }
    return note_frame(GST_PAD_PROBE_INFO_BUFFER(info));
  });
  edit_caps(output(), [this](GstStructure* format) {
    const std::scoped_lock lock(mutex_);
    if (colorimetry_.empty()) return;
    gst_structure_set(format, "colorimetry", G_TYPE_STRING, colorimetry_.c_str(), nullptr);
  });
}

/// NVIDIA's decoders go by the rate in the bitstream's headers.
void StreamDecoder::restore_duration(GstPadProbeInfo* frame) {
  const std::scoped_lock lock(mutex_);
  const auto packet = durations_.find(GST_BUFFER_PTS(frame->data));
  const GstClockTime duration = GST_BUFFER_DURATION(frame->data);
  if (packet == durations_.end() || duration == packet->second) return;
  if (packet != durations_.begin() &&
      is_rest_of_earlier_frame(GST_PAD_PROBE_INFO_BUFFER(frame), time_segment_at(output()),
                               packet->second)) {
    return;
  }
  writable_buffer(frame)->duration = packet->second;
}

/// A parser does not tell a range that comes without a matrix, and nor do hardware decoders or
/// AV1's.
void StreamDecoder::find_colorimetry(GstCaps* caps, GstBuffer* packet) {
  const bool untold = packet != nullptr && !has_parser_colorimetry(caps);
  std::string found;
  if (untold && media_type(caps) == "video/x-av1") {
    found = range_of_av1(packet);
  } else if (untold && !choices_.empty() && is_of_class(choices_[0].decoder.get(), "Hardware")) {
    found = colorimetry_by_software(caps, packet);
  }
  const std::scoped_lock lock(mutex_);
  colorimetry_ = std::move(found);
}

GstPadProbeReturn StreamDecoder::note_frame(const GstBuffer* frame) {
  has_frames_ = true;
  if (GST_CLOCK_TIME_IS_VALID(doubled_until_.load()) && frame->pts <= doubled_until_) {
    return GST_PAD_PROBE_DROP;
  }
  doubled_until_ = GST_CLOCK_TIME_NONE;
  last_frame_ = frame->pts;
  return GST_PAD_PROBE_OK;
}

void StreamDecoder::choose(GstBuffer* packet) {
  const auto caps = adopt(gst_pad_get_current_caps(input()));
  if (!caps) return;
  chosen_ = true;
  open_gop_ = {};
  const std::string type(media_type(caps.get()));
  is_video_ = !type.starts_with("audio/");
  next_choice_ = 0;
  choices_.clear();
  if (type.ends_with("/x-raw")) {
    in_hardware_ = false;
    can_flush_ = fill(pass_through());
    begin(caps.get());
    return;
  }
  choices_ = decoders_for(caps.get(), packet, hardware_);
  // From 1.24, a hardware decoder gives its caps as soon as it is told the stream's headers.
  find_colorimetry(caps.get(), packet);
  if (start_next(packet)) return;
  given_up_ = true;
  failed_(choices_.empty() ? "GStreamer has no decoder for " + type
                           : "no decoder for " + type + " starts");
}

bool StreamDecoder::start_next(GstBuffer* first_packet) {
  while (next_choice_ < choices_.size()) {
    const DecoderChoice& choice = choices_[next_choice_++];
    std::vector<Owned<GstElement>> chain;
    for (GstElementFactory* factory : {choice.parser.get(), choice.decoder.get()}) {
      GstElement* made =
          factory != nullptr ? gst_element_factory_create(factory, nullptr) : nullptr;
      if (made != nullptr) chain.emplace_back(GST_ELEMENT(gst_object_ref_sink(made)));
    }
    const std::string_view name = GST_OBJECT_NAME(choice.decoder.get());
    if (chain.empty() || factory_name(chain.back().get()) != name) continue;
    GST_CAT_INFO_OBJECT(input_log(), element(), "decoding with %s", std::string(name).c_str());
    in_hardware_ = is_of_class(choice.decoder.get(), "Hardware");
    const auto caps = adopt(gst_pad_get_current_caps(input()));
    can_flush_ = name != "gdkpixbufdec";  // It takes a flush for a segment.
    open_gop_ = {chain.back().get(), choice.parser != nullptr, caps.get(), first_packet};
    if (!has_ordinary_pixels(caps.get()) && !paints_over(name)) {
      set_if_present(chain.back().get(), "direct-rendering", "false");
    }
    if (!fill(std::move(chain))) continue;
    has_error_ = has_frames_ = false;
    unanswered_ = 0;
    begin(caps.get());
    return true;
  }
  return false;
}

bool StreamDecoder::take_error(GstMessage* error) {
  GST_CAT_INFO_OBJECT(input_log(), element(), "%" GST_PTR_FORMAT, error);
  has_error_ = true;
  return true;
}

bool StreamDecoder::has_failed(GstFlowReturn flow) const {
  if (choices_.empty() || flow == GST_FLOW_FLUSHING) return false;
  // Software makes formats that anything can be converted from, so then the fault is downstream.
  if (!in_hardware_ && is_flow_failure(gst_pad_get_last_flow_return(output()))) return false;
  // NVIDIA's decoders post no error when they cannot take a stream.
  return has_error_ || is_flow_failure(flow) || (in_hardware_ && unanswered_ > most_unanswered);
}

GstFlowReturn StreamDecoder::decode(GstBuffer* packet) {
  const GstFlowReturn flow = pass(adopt(gst_buffer_ref(packet)));
  const bool is_lost = flow == GST_FLOW_OK && open_gop_.has_lost_packet(has_frames_);
  return is_lost ? pass(adopt(gst_buffer_ref(packet))) : flow;
}

GstFlowReturn StreamDecoder::fall_back() {
  // A decoder that still works may hold frames, but the next one makes those again.
  doubled_until_ = last_frame_.load();
  const bool owes_a_frame = !has_frames_ && unanswered_ > 0;
  while (start_next(history_.empty() ? nullptr : history_.front().get())) {
    unanswered_ = owes_a_frame ? 1 : 0;
    GstFlowReturn flow = GST_FLOW_OK;
    for (auto packet = history_.begin(); packet != history_.end() && flow == GST_FLOW_OK;
         ++packet) {
      flow = decode(packet->get());
    }
    if (!has_failed(flow)) return flow;
    doubled_until_ = last_frame_.load();
  }
  given_up_ = true;
  forget();
  const auto caps = adopt(gst_pad_get_current_caps(input()));
  failed_("it is damaged, or a kind of " + std::string(media_type(caps.get())) +
          " that no decoder here takes");
  return GST_FLOW_OK;
}

void StreamDecoder::remember(GstBuffer* packet) {
  skipped_times_.note_packet(input(), packet);
  if (in_hardware_ && GST_BUFFER_PTS_IS_VALID(packet) && GST_BUFFER_DURATION_IS_VALID(packet)) {
    const std::scoped_lock lock(mutex_);
    durations_[packet->pts] = packet->duration;
    if (durations_.size() > most_unanswered) durations_.erase(durations_.begin());
  }
  if (next_choice_ >= choices_.size()) return;
  history_.emplace_back(gst_buffer_ref(packet));
  history_bytes_ += gst_buffer_get_size(packet);
  const GstClockTime shown = last_frame_;
  const auto is_behind = [&](const Owned<GstBuffer>& old) {
    const GstClockTime time = GST_BUFFER_PTS_IS_VALID(old.get()) ? old->pts : old->dts;
    return is_key_frame(old) && GST_CLOCK_TIME_IS_VALID(shown) && time <= shown;
  };
  const auto newest = std::find_if(history_.rbegin(), history_.rend(), is_behind);
  std::ptrdiff_t spent = newest == history_.rend() ? 0 : history_.rend() - newest - 1;
  while (spent-- > 0 || (history_bytes_ > most_history_bytes && history_.size() > 1)) {
    history_bytes_ -= gst_buffer_get_size(history_.front().get());
    history_.pop_front();
  }
}

void StreamDecoder::forget() {
  history_.clear();
  history_bytes_ = 0;
  last_frame_ = doubled_until_ = GST_CLOCK_TIME_NONE;
  skipped_times_.clear();
  const std::scoped_lock lock(mutex_);
  durations_.clear();
}

GstFlowReturn StreamDecoder::take_buffer(Owned<GstBuffer> packet) {
  if (chosen_ && is_key_frame(packet))
    chosen_ = open_gop_.can_take(caps_at(input()).get(), packet.get());
  if (!chosen_) choose(packet.get());
  if (!chosen_) return GST_FLOW_NOT_NEGOTIATED;
  if (given_up_) return GST_FLOW_OK;  // The owner ends the stream, or goes on without it.
  remember(packet.get());
  const bool is_shown = !(packet->pts < time_segment_at(input()).start);
  unanswered_ = has_frames_ ? 0 : unanswered_ + (is_shown ? 1 : 0);
  // In 1.22, avdec_gif gives every frame the time of the first, whoever has the buffers.
  const bool is_gif = media_type(caps_at(input()).get()) == "image/gst-libav-gif";
  if (is_gif) packet_to_stamp_from_ = packet.get();
  GstFlowReturn flow = decode(packet.get());
  packet_to_stamp_from_ = nullptr;
  if (has_failed(flow)) flow = fall_back();
  refused_ = flow == GST_FLOW_EOS;
  return flow;
}

bool StreamDecoder::take_event(Owned<GstEvent> event) {
  const GstEventType type = event->type;
  if (type == GST_EVENT_FLUSH_STOP) {
    forget();
    unanswered_ = 0;
    refused_ = false;
    chosen_ = chosen_ && can_flush_ && open_gop_.survives_flush();
  }
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP) {
    return can_flush_ ? pass(std::move(event)) : gst_pad_push_event(output(), event.release());
  }
  if (GstCaps* caps = caps_in(event.get()); caps != nullptr && chosen_) {
    if (is_another_coding(adopt(gst_pad_get_current_caps(input())).get(), caps)) {
      finish();
      forget();
      chosen_ = given_up_ = false;
    }
  }
  if (type == GST_EVENT_GAP && !chosen_) choose(nullptr);
  if (chosen_ && !given_up_) pass(std::move(event));
  return true;
}

void StreamDecoder::finish() {
  if (!chosen_) return;
  while (!given_up_) {
    drain();
    const bool is_silent = is_video_ && !choices_.empty() && unanswered_ > 0 && !has_frames_;
    if (GST_PAD_IS_FLUSHING(input()) || refused_ || !(is_silent || has_failed(GST_FLOW_OK))) return;
    fall_back();
    unanswered_ = history_.size();
  }
}

}  // namespace seamline::gst

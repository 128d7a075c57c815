#include "tools/output/encoder_chain.h"

#include <array>

#include "core/runtime/arguments.h"
#include "gst/input/wiring.h"
#include "tools/output/mastering_metadata.h"
#include "tools/properties.h"

namespace seamline::output {
namespace {

using gst::adopt;

/// An encoder counts frames, so its key frames would drift apart when frames are dropped.
GstPadProbeReturn ask_for_key_frames(GstPad* pad, GstPadProbeInfo* info, gpointer data) {
  GstClockTime& last_key = *static_cast<GstClockTime*>(data);
  const GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
  if (!GST_CLOCK_TIME_IS_VALID(last_key)) last_key = frame->pts;
  const GstClockTime end = frame->pts + (GST_BUFFER_DURATION_IS_VALID(frame) ? frame->duration : 0);
  if (frame->pts == last_key || end <= last_key + GST_SECOND + GST_USECOND) return GST_PAD_PROBE_OK;
  last_key = frame->pts;
  GstElement* encoder = GST_PAD_PARENT(pad);
  if (g_signal_lookup("force-IDR", G_OBJECT_TYPE(encoder)) != 0) {
    g_signal_emit_by_name(encoder, "force-IDR");  // Jetson's way.
  } else {
    gst_pad_send_event(
        pad, gst_video_event_new_downstream_force_key_unit(GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
                                                           GST_CLOCK_TIME_NONE, FALSE, 0));
  }
  return GST_PAD_PROBE_OK;
}

/// GStreamer's FFmpeg plugin leaves the colours out of each ProRes frame's header, which outranks
/// the container's.
GstPadProbeReturn label_prores(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  constexpr gsize primaries_place = 22;
  const auto caps = adopt(gst_pad_get_current_caps(pad));
  GstVideoColorimetry colours{};
  gst_video_colorimetry_from_string(
      &colours, gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "colorimetry"));
  const std::array labels{static_cast<guint8>(gst_video_color_primaries_to_iso(colours.primaries)),
                          static_cast<guint8>(gst_video_transfer_function_to_iso(colours.transfer)),
                          static_cast<guint8>(gst_video_color_matrix_to_iso(colours.matrix))};
  info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  gst_buffer_fill(GST_PAD_PROBE_INFO_BUFFER(info), primaries_place, labels.data(), labels.size());
  return GST_PAD_PROBE_OK;
}

gst::Owned<GstElement> element_made_by(GstBin* bin, const char* factory) {
  GstIterator* found = gst_bin_iterate_all_by_element_factory_name(bin, factory);
  GValue item = G_VALUE_INIT;
  gst_iterator_next(found, &item);
  auto element = adopt(GST_ELEMENT(g_value_dup_object(&item)));
  g_value_unset(&item);
  gst_iterator_free(found);
  return element;
}

}  // namespace

gst::Owned<GstCaps> chain_caps(const Encoding& encoding, const EncoderSettings& settings) {
  auto caps = adopt(gst_caps_from_string(raw_caps(encoding).c_str()));
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, settings.width, "height", G_TYPE_INT,
                      settings.height, nullptr);
  if (const auto [frames, seconds] = settings.fps; frames > 0) {
    gst_caps_set_simple(caps.get(), "framerate", GST_TYPE_FRACTION, frames, seconds, nullptr);
  }
  return caps;
}

gst::Owned<GstElement> make_chain(const Encoding& encoding, const EncoderSettings& settings) {
  std::string text =
      "capsfilter name=raw ! queue max-size-buffers=3 max-size-bytes=0 max-size-time=0 ! " +
      encoder_description(encoding, settings);
  if (encoding.encoder->codec == "h265") {
    // Apple's players take no other form than hvc1. MPEG-TS takes only the second.
    text +=
        " ! capsfilter "
        "caps=\"video/x-h265,stream-format=hvc1;video/x-h265,stream-format=byte-stream\"";
  }
  GError* error = nullptr;
  GstElement* made = gst_parse_bin_from_description_full(text.c_str(), TRUE, nullptr,
                                                         GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (made == nullptr) refuse(std::string("GStreamer says: ") + adopt(error)->message);
  auto chain = adopt(GST_ELEMENT(gst_object_ref_sink(made)));
  GstBin* bin = GST_BIN(chain.get());
  g_object_set(adopt(gst_bin_get_by_name(bin, "raw")).get(), "caps",
               chain_caps(encoding, settings).get(), nullptr);

  const auto encoder = element_made_by(bin, encoding.encoder->element);
  for (const std::string& assignment : settings.properties) {
    commands::assign_property(encoder.get(), assignment);
  }
  if (settings.live && !encoding.is_picture()) {
    gst_pad_add_probe(gst::static_pad(encoder.get(), "sink"), GST_PAD_PROBE_TYPE_BUFFER,
                      ask_for_key_frames, new GstClockTime(GST_CLOCK_TIME_NONE),
                      [](gpointer last_key) { delete static_cast<GstClockTime*>(last_key); });
  }
  if (encoding.encoder->needs_mastering_sei()) add_mastering_sei(encoder.get());
  if (encoding.encoder->codec == "prores") {
    gst_pad_add_probe(gst::static_pad(encoder.get(), "src"), GST_PAD_PROBE_TYPE_BUFFER,
                      label_prores, nullptr, nullptr);
  }
  return chain;
}

}  // namespace seamline::output

#include "tools/output/mastering_metadata.h"

#define GST_USE_UNSTABLE_API
#include <gst/codecparsers/gsth265parser.h>
#include <gst/video/video.h>

#include "gst/gobject/owned.h"
#include "gst/input/wiring.h"

namespace seamline::output {
namespace {

void append_mastering_messages(GArray* messages, const GstCaps* caps) {
  if (GstVideoMasteringDisplayInfo display;
      gst_video_mastering_display_info_from_caps(&display, caps)) {
    GstH265SEIMessage message{.payloadType = GST_H265_SEI_MASTERING_DISPLAY_COLOUR_VOLUME};
    auto& volume = message.payload.mastering_display_colour_volume;
    // H.265 starts with green, and GStreamer with red.
    for (int i = 0; i < 3; ++i) {
      volume.display_primaries_x[i] = display.display_primaries[(i + 1) % 3].x;
      volume.display_primaries_y[i] = display.display_primaries[(i + 1) % 3].y;
    }
    volume.white_point_x = display.white_point.x;
    volume.white_point_y = display.white_point.y;
    volume.max_display_mastering_luminance = display.max_display_mastering_luminance;
    volume.min_display_mastering_luminance = display.min_display_mastering_luminance;
    g_array_append_val(messages, message);
  }
  if (GstVideoContentLightLevel level; gst_video_content_light_level_from_caps(&level, caps)) {
    GstH265SEIMessage message{.payloadType = GST_H265_SEI_CONTENT_LIGHT_LEVEL};
    message.payload.content_light_level = {level.max_content_light_level,
                                           level.max_frame_average_light_level};
    g_array_append_val(messages, message);
  }
}

GstPadProbeReturn insert_mastering_sei(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
  if (GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_DELTA_UNIT)) return GST_PAD_PROBE_OK;
  const auto input = gst::adopt(gst_element_get_static_pad(GST_PAD_PARENT(pad), "sink"));
  const auto caps = gst::adopt(gst_pad_get_current_caps(input.get()));
  g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(GstH265SEIMessage));
  if (caps) append_mastering_messages(messages, caps.get());
  if (messages->len == 0) return GST_PAD_PROBE_OK;

  g_autoptr(GstMemory) sei = gst_h265_create_sei_memory(0, 1, 4, messages);
  GstH265Parser* parser = gst_h265_parser_new();
  if (GstBuffer* with_sei = gst_h265_parser_insert_sei(parser, frame, sei)) {
    gst_buffer_unref(frame);
    info->data = with_sei;
  }
  gst_h265_parser_free(parser);
  return GST_PAD_PROBE_OK;
}

/// What the muxer divides by. A trial tells, since the version that mends it is not known.
guint matroska_luminance_divisor() {
  constexpr guint given = 10'000'000;
  const std::string trial =
      "videotestsrc num-buffers=1 ! video/x-raw,format=I420,colorimetry=bt2100-pq,"
      "mastering-display-info=(string)1:1:1:1:1:1:1:1:" +
      std::to_string(given) +
      ":1 ! matroskamux streamable=true ! matroskademux ! fakesink name=sink";
  const auto pipeline =
      gst::adopt(GST_ELEMENT(gst_object_ref_sink(gst_parse_launch(trial.c_str(), nullptr))));
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  gst_element_get_state(pipeline.get(), nullptr, nullptr, 30 * GST_SECOND);
  g_autoptr(GstSample) sample = nullptr;
  gst_child_proxy_get(GST_CHILD_PROXY(pipeline.get()), "sink::last-sample", &sample, nullptr);
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  GstVideoMasteringDisplayInfo stored{};
  if (sample != nullptr) {
    gst_video_mastering_display_info_from_caps(&stored, gst_sample_get_caps(sample));
  }
  const guint luminance = stored.max_display_mastering_luminance;
  return luminance > 0 ? (given + luminance / 2) / luminance : 1;
}

GstPadProbeReturn scale_luminance(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
  if (event->type != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  GstVideoMasteringDisplayInfo display;
  if (!gst_video_mastering_display_info_from_caps(&display, caps)) return GST_PAD_PROBE_OK;
  static const guint divisor = matroska_luminance_divisor();
  display.max_display_mastering_luminance *= divisor;
  display.min_display_mastering_luminance *= divisor;
  const auto scaled = gst::adopt(gst_caps_copy(caps));
  gst_video_mastering_display_info_add_to_caps(&display, scaled.get());
  info->data = gst_event_new_caps(scaled.get());
  gst_event_unref(event);
  return GST_PAD_PROBE_OK;
}

}  // namespace

void correct_luminance_for_matroska(GstPad* source) {
  gst_pad_add_probe(source, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, scale_luminance, nullptr, nullptr);
}

void add_mastering_sei(GstElement* encoder) {
  gst_pad_add_probe(gst::static_pad(encoder, "src"), GST_PAD_PROBE_TYPE_BUFFER,
                    insert_mastering_sei, nullptr, nullptr);
}

}  // namespace seamline::output

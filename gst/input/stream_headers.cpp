#include "gst/input/stream_headers.h"

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

bool is_stream_header(GstBuffer* packet, const GstCaps* caps) {
  const GValue* headers = gst_structure_get_value(gst_caps_get_structure(caps, 0), "streamheader");
  if (headers == nullptr || !GST_VALUE_HOLDS_ARRAY(headers)) return false;
  GValue value = G_VALUE_INIT;
  gst_value_set_buffer(g_value_init(&value, GST_TYPE_BUFFER), packet);
  bool is_listed = false;
  for (guint i = 0; i < gst_value_array_get_size(headers) && !is_listed; ++i) {
    is_listed = gst_value_compare(gst_value_array_get_value(headers, i), &value) == GST_VALUE_EQUAL;
  }
  g_value_unset(&value);
  return is_listed;
}

}  // namespace

void flag_stream_headers(GstPad* packets) {
  add_probe(packets, GST_PAD_PROBE_TYPE_BUFFER, [](GstPad* pad, GstPadProbeInfo* info) {
    const auto caps = adopt(gst_pad_get_current_caps(pad));
    if (caps && is_stream_header(GST_PAD_PROBE_INFO_BUFFER(info), caps.get()))
      GST_BUFFER_FLAG_SET(writable_buffer(info), GST_BUFFER_FLAG_HEADER);
    return GST_PAD_PROBE_OK;
  });
}

}  // namespace seamline::gst

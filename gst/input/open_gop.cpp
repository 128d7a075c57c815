#include "gst/input/open_gop.h"

#include <gst/video/gstvideodecoder.h>

#include <algorithm>
#include <string_view>

namespace seamline::gst {
namespace {

/// The bytes that state each NAL unit's length. 0 for a byte stream.
int length_bytes_in(const GstCaps* caps, bool is_h265) {
  const GValue* record = gst_structure_get_value(gst_caps_get_structure(caps, 0), "codec_data");
  if (record == nullptr) return 0;
  guint8 field = 3;
  gst_buffer_extract(gst_value_get_buffer(record), is_h265 ? 21 : 4, &field, 1);
  return (field & 3) + 1;
}

bool starts_idr_slice(guint8 header, bool is_h265) {
  const int type = is_h265 ? header >> 1 & 63 : header & 31;
  return is_h265 ? type == 19 || type == 20 : type == 5;
}

bool is_idr_picture(const GstCaps* caps, GstBuffer* packet, bool is_h265) {
  GstMapInfo map;
  if (!gst_buffer_map(packet, &map, GST_MAP_READ)) return false;
  const std::string_view bytes(reinterpret_cast<const char*>(map.data), map.size);
  const int length_bytes = length_bytes_in(caps, is_h265);
  bool found = false;
  for (std::size_t at = 0; !found && at + length_bytes < bytes.size();) {
    std::size_t length = 0;
    for (int i = 0; i < length_bytes; ++i) length = length << 8 | map.data[at++];
    if (length_bytes == 0) {
      constexpr std::string_view start_code("\0\0\1", 3);
      at = std::min(bytes.find(start_code, at), bytes.size()) + start_code.size();
    }
    found = at < bytes.size() && starts_idr_slice(map.data[at], is_h265);
    at += length;
  }
  gst_buffer_unmap(packet, &map);
  return found;
}

}  // namespace

bool needs_one_frame_at_a_time(GstElementFactory* decoder, const GstCaps* caps, GstBuffer* packet) {
  const std::string_view name = GST_OBJECT_NAME(decoder);
  return (name == "avdec_h264" || name == "avdec_h265") &&
         gst_plugin_feature_check_version(GST_PLUGIN_FEATURE(decoder), 1, 24, 0) &&
         (packet == nullptr || !is_idr_picture(caps, packet, name == "avdec_h265"));
}

bool holds_a_frame(GstElement* decoder) {
  GstVideoCodecFrame* frame = gst_video_decoder_get_oldest_frame(GST_VIDEO_DECODER(decoder));
  if (frame != nullptr) gst_video_codec_frame_unref(frame);
  return frame != nullptr;
}

}  // namespace seamline::gst

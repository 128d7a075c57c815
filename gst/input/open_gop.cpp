#include "gst/input/open_gop.h"

#include <gst/video/gstvideodecoder.h>

#include <string_view>
#include <utility>

#include "gst/input/first_slice.h"
#include "gst/input/wiring.h"

namespace seamline::gst {

OpenGopStart::OpenGopStart(GstElement* decoder, bool has_parser, const GstCaps* caps,
                           GstBuffer* first_packet) {
  const std::string_view name = factory_name(decoder);
  if ((name != "avdec_h264" && name != "avdec_h265") ||
      !gst_plugin_feature_check_version(GST_PLUGIN_FEATURE(gst_element_get_factory(decoder)), 1, 24,
                                        0)) {
    return;
  }
  decoder_ = decoder;
  is_serial_ = must_be_serial(caps, first_packet);
  if (!is_serial_) return;
  // A parser may hold the packet back, which would look like a loss.
  may_lose_packet_ = !has_parser;
  GST_CAT_INFO_OBJECT(input_log(), decoder, "one frame at a time, as the first is no IDR");
  set_if_present(decoder, "thread-type", "slice");
}

bool OpenGopStart::must_be_serial(const GstCaps* caps, GstBuffer* packet) const {
  return decoder_ != nullptr && (packet == nullptr || !first_slice_of(caps, packet).is_idr);
}

bool OpenGopStart::survives_flush() {
  is_flushed_ = true;
  return !is_serial_;
}

bool OpenGopStart::can_take(const GstCaps* caps, GstBuffer* key_frame) {
  return !std::exchange(is_flushed_, false) || !must_be_serial(caps, key_frame);
}

bool OpenGopStart::has_lost_packet(bool has_given_frames) {
  if (!std::exchange(may_lose_packet_, false) || has_given_frames) return false;
  GstVideoCodecFrame* held = gst_video_decoder_get_oldest_frame(GST_VIDEO_DECODER(decoder_));
  if (held != nullptr) gst_video_codec_frame_unref(held);
  return held == nullptr;
}

}  // namespace seamline::gst

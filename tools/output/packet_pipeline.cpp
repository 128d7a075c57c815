#include "tools/output/packet_pipeline.h"

#include <gst/app/gstappsrc.h>

#include "gst/input/wiring.h"
#include "tools/output/elements.h"

namespace seamline::output {
namespace {

std::int64_t period_of(const GstBuffer* frame) {
  return static_cast<std::int64_t>(GST_BUFFER_DURATION_IS_VALID(frame) ? frame->duration
                                                                       : GST_SECOND / 30);
}

}  // namespace

PacketPipeline::PacketPipeline(const Packet& key_frame, bool with_sound)
    : pipeline_(gst::make_element("pipeline")), origin_(key_frame.time) {
  constexpr const char* source = "appsrc format=time max-bytes=0 emit-signals=false";
  video_ = add_described(bin(), source);
  if (with_sound) sound_ = add_described(bin(), source);
  gst::add_probe(gst::static_pad(video_, "src"), GST_PAD_PROBE_TYPE_BUFFER,
                 [this](GstPad*, GstPadProbeInfo* info) {
                   taken_ += period_of(GST_PAD_PROBE_INFO_BUFFER(info));
                   return GST_PAD_PROBE_OK;
                 });
  gst::divert_messages(pipeline_.get(), [this](GstMessage* message) {
    const std::scoped_lock lock(mutex_);
    if (message->type == GST_MESSAGE_ERROR && !error_) error_.reset(gst_message_ref(message));
  });
}

void PacketPipeline::start() { gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING); }

void PacketPipeline::push(const Packet& packet) {
  if (packet.time < origin_) return;
  const auto buffer = gst::adopt(gst_buffer_copy(packet.buffer.get()));
  buffer->pts = buffer->dts = packet.time - origin_;
  if (packet.is_video) pushed_ += period_of(buffer.get());
  const auto sample = gst::adopt(gst_sample_new(buffer.get(), packet.caps.get(), nullptr, nullptr));
  gst_app_src_push_sample(GST_APP_SRC(packet.is_video ? video_ : sound_), sample.get());
}

void PacketPipeline::end() {
  for (GstElement* source : {video_, sound_}) {
    if (source != nullptr) gst_app_src_end_of_stream(GST_APP_SRC(source));
  }
}

void PacketPipeline::stop() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

gst::Owned<GstMessage> PacketPipeline::error() const {
  const std::scoped_lock lock(mutex_);
  return gst::adopt(error_ ? gst_message_ref(error_.get()) : nullptr);
}

}  // namespace seamline::output

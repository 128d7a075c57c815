#include <gst/video/video.h>

#include <stdexcept>

#include "gst/gobject/owned.h"
#include "seamline/flip.h"
#include "seamline/frame.h"
#include "tools/bench/operations.h"
#include "tools/bench/timing.h"

namespace seamline::bench {
namespace {

using gst::adopt;
using gst::Owned;

constexpr int flipped_width = 3840;
constexpr int flipped_height = 2160;

/// GStreamer's videoflip between two bare pads, so that a push is the element's work and no more.
class VideoFlip {
 public:
  VideoFlip(const GstVideoInfo& info, Flip direction) {
    GstElement* element = gst_element_factory_make("videoflip", nullptr);
    if (element == nullptr) throw std::runtime_error("GStreamer has no videoflip");
    element_ = adopt(GST_ELEMENT(gst_object_ref_sink(element)));
    g_object_set(element, "video-direction", static_cast<int>(direction), nullptr);
    gst_pad_set_element_private(sink_.get(), &output_);
    gst_pad_set_chain_function(sink_.get(), [](GstPad* pad, GstObject*, GstBuffer* buffer) {
      static_cast<Owned<GstBuffer>*>(gst_pad_get_element_private(pad))->reset(buffer);
      return GST_FLOW_OK;
    });
    gst_pad_link(source_.get(), adopt(gst_element_get_static_pad(element, "sink")).get());
    gst_pad_link(adopt(gst_element_get_static_pad(element, "src")).get(), sink_.get());
    gst_pad_set_active(source_.get(), TRUE);
    gst_pad_set_active(sink_.get(), TRUE);
    gst_element_set_state(element, GST_STATE_PLAYING);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(source_.get(), gst_event_new_stream_start("bench"));
    gst_pad_push_event(source_.get(),
                       gst_event_new_caps(adopt(gst_video_info_to_caps(&info)).get()));
    gst_pad_push_event(source_.get(), gst_event_new_segment(&segment));
  }
  VideoFlip(const VideoFlip&) = delete;
  VideoFlip& operator=(const VideoFlip&) = delete;
  ~VideoFlip() { gst_element_set_state(element_.get(), GST_STATE_NULL); }

  /// The result lasts until the next call.
  GstBuffer* operator()(std::vector<std::uint8_t>& frame) {
    GstBuffer* input = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, frame.data(),
                                                   frame.size(), 0, frame.size(), nullptr, nullptr);
    if (gst_pad_push(source_.get(), input) != GST_FLOW_OK) {
      throw std::runtime_error("videoflip refused a frame");
    }
    return output_.get();
  }

 private:
  static Owned<GstPad> new_pad(GstPadDirection direction) {
    return adopt(GST_PAD(gst_object_ref_sink(gst_pad_new(nullptr, direction))));
  }

  Owned<GstElement> element_;
  Owned<GstPad> source_ = new_pad(GST_PAD_SRC);
  Owned<GstPad> sink_ = new_pad(GST_PAD_SINK);
  Owned<GstBuffer> output_;
};

/// In the formats here, plane i holds component i.
Plane plane_in(std::vector<std::uint8_t>& frame, const GstVideoInfo& info, unsigned i) {
  return {frame.data() + info.offset[i], info.stride[i], GST_VIDEO_INFO_COMP_WIDTH(&info, i),
          GST_VIDEO_INFO_COMP_HEIGHT(&info, i), GST_VIDEO_INFO_COMP_PSTRIDE(&info, i)};
}

Result time_flip(GstVideoFormat format, Flip direction, Stream stream) {
  gst_init(nullptr, nullptr);
  GstVideoInfo from;
  GstVideoInfo to;
  gst_video_info_set_format(&from, format, flipped_width, flipped_height);
  gst_video_info_set_format(&to, format, transposes(direction) ? flipped_height : flipped_width,
                            transposes(direction) ? flipped_width : flipped_height);
  std::vector<std::vector<std::uint8_t>> inputs(sets_to_defeat_cache(from.size));
  for (unsigned i = 0; i < inputs.size(); ++i) inputs[i] = noise_bytes(from.size, i);
  // Two, as videoflip's pool comes to hold.
  std::vector outputs(2, std::vector<std::uint8_t>(to.size));
  const auto ours = [&](int n) {
    for (unsigned i = 0; i < GST_VIDEO_INFO_N_PLANES(&from); ++i) {
      flip(plane_in(inputs[n % inputs.size()], from, i), plane_in(outputs[n % 2], to, i), direction,
           stream);
    }
  };

  VideoFlip peer(from, direction);
  ours(0);
  if (gst_buffer_memcmp(peer(inputs[0]), 0, outputs[0].data(), to.size) != 0) {
    throw std::runtime_error("the result is not videoflip's");
  }
  const auto theirs = [&](int n) { peer(inputs[n % inputs.size()]); };
  Result result = time_frames(stream, ours);
  result.peers.push_back({"videoflip", median_milliseconds(stream, theirs), true});
  return result;
}

}  // namespace

std::vector<Workload> cpu_flip_workloads() {
  std::vector<Workload> workloads;
  const auto add = [&](const char* name, const char* what, GstVideoFormat format, Flip direction) {
    workloads.push_back(
        {name, std::string("flip 3840x2160 ") + gst_video_format_to_string(format) + ' ' + what,
         Backend::cpu, [=](Stream stream) { return time_flip(format, direction, stream); }});
  };
  add("flip-i420-180", "by 180 degrees", GST_VIDEO_FORMAT_I420, Flip::both);
  add("flip-nv12-90r", "by 90 degrees", GST_VIDEO_FORMAT_NV12, Flip::clockwise);
  add("flip-rgba-vert", "vertically", GST_VIDEO_FORMAT_RGBA, Flip::vertical);
  add("flip-rgba-90r", "by 90 degrees", GST_VIDEO_FORMAT_RGBA, Flip::clockwise);
  return workloads;
}

}  // namespace seamline::bench

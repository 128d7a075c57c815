#include "gst/input/frame_converter.h"

#include <stdexcept>
#include <utility>

#include "gst/caps/colorimetry.h"
#include "gst/input/colour_labels.h"
#include "gst/input/deep_deinterlacer.h"
#include "gst/input/deinterlacer.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// The frames that need no conversion, as they may be in CUDA memory.
GstStaticCaps frames_on_gpu = GST_STATIC_CAPS(
    "video/x-raw(memory:CUDAMemory), format={NV12, P010_10LE, I420, RGBA, BGRA, RGBx, BGRx}, "
    "interlace-mode=progressive");

GstVideoFormat stitchable_format(const GstVideoInfo& info) {
  const GstVideoFormatInfo& format = *info.finfo;
  const bool is_still = info.fps_n == 0;
  if (is_hdr(info.colorimetry)) return GST_VIDEO_FORMAT_P010_10LE;
  // Converting to RGBA64 is too slow for video.
  if (format.depth[0] > 8)
    return is_still ? GST_VIDEO_FORMAT_RGBA64_LE : GST_VIDEO_FORMAT_P010_10LE;
  switch (format.format) {
    case GST_VIDEO_FORMAT_NV12:
    case GST_VIDEO_FORMAT_I420:
    case GST_VIDEO_FORMAT_P010_10LE:
    case GST_VIDEO_FORMAT_YUY2:
    case GST_VIDEO_FORMAT_UYVY:
    case GST_VIDEO_FORMAT_BGRA:
    case GST_VIDEO_FORMAT_RGBx:
    case GST_VIDEO_FORMAT_BGRx: return format.format;
    default: break;
  }
  if (!GST_VIDEO_INFO_IS_YUV(&info) || format.w_sub[1] == 0) return GST_VIDEO_FORMAT_RGBA;
  return format.h_sub[1] == 0 ? GST_VIDEO_FORMAT_YUY2 : GST_VIDEO_FORMAT_I420;
}

void set_colorimetry(GstCaps* caps, const GstVideoColorimetry& colorimetry) {
  gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING,
                      adopt(gst_video_colorimetry_to_string(&colorimetry)).get(), nullptr);
}

Owned<GstElement> make_converter() {
  auto converter = make_element("videoconvert");
  set_if_present(converter.get(), "dither", "none");
  set_if_present(converter.get(), "n-threads", "0");
  return converter;
}

/// A filter that makes the converter before it give this format, in the same colours.
Owned<GstElement> make_format_filter(GstVideoFormat format, const GstVideoInfo& from) {
  GstVideoColorimetry colorimetry = from.colorimetry;
  if (GST_VIDEO_FORMAT_INFO_IS_RGB(gst_video_format_get_info(format))) {
    colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
  } else if (GST_VIDEO_INFO_IS_RGB(&from)) {
    colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
    colorimetry.matrix = usual_matrix(colorimetry.primaries);
  }
  const auto caps = adopt(gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING,
                                              gst_video_format_to_string(format), "interlace-mode",
                                              G_TYPE_STRING, "progressive", nullptr));
  set_colorimetry(caps.get(), colorimetry);
  auto filter = make_element("capsfilter");
  g_object_set(filter.get(), "caps", caps.get(), nullptr);
  return filter;
}

std::vector<Owned<GstElement>> conversion_for(const GstVideoInfo& info) {
  const GstVideoFormat format = stitchable_format(info);
  const bool interlaced = GST_VIDEO_INFO_IS_INTERLACED(&info);
  if (format == GST_VIDEO_INFO_FORMAT(&info) && !interlaced) return pass_through();
  std::vector<Owned<GstElement>> chain;
  if (interlaced && GST_VIDEO_INFO_COMP_DEPTH(&info, 0) > 8) {
    chain = make_deep_deinterlacer(info);
  } else if (interlaced) {
    chain.push_back(make_converter());
    chain.push_back(make_deinterlacer());
  }
  if (format == GST_VIDEO_FORMAT_RGBA && GST_VIDEO_INFO_IS_YUV(&info)) {
    // With 8 bits on both sides, videoconvert's matrix darkens by up to five levels.
    chain.push_back(make_converter());
    chain.push_back(make_format_filter(GST_VIDEO_FORMAT_ARGB64, info));
  }
  chain.push_back(make_converter());
  chain.push_back(make_format_filter(format, info));
  return chain;
}

}  // namespace

FrameConverter::FrameConverter(GstBin* parent, GstPad* packets,
                               std::function<void(const std::string&)> failed)
    : Stage(parent, "converter"), packets_(packets), failed_(std::move(failed)) {}

Owned<GstCaps> FrameConverter::acceptable() const {
  const auto on_gpu = adopt(gst_static_caps_get(&frames_on_gpu));
  GstCaps* taken = gst_pad_peer_query_caps(output(), on_gpu.get());
  return adopt(gst_caps_merge(taken, gst_caps_new_empty_simple("video/x-raw")));
}

Owned<GstCaps> FrameConverter::labelled(const GstCaps* frames) const {
  auto caps = adopt(gst_caps_copy(frames));
  const auto packets = adopt(gst_pad_get_current_caps(packets_));
  GstStructure* format = gst_caps_get_structure(caps.get(), 0);
  // av1dec calls RGB's planes Y444.
  const char* name = gst_structure_get_string(format, "format");
  if (media_type(packets.get()) == "video/x-av1" && is_coded_as_rgb(packets.get()) &&
      g_str_has_prefix(name, "Y444")) {
    const std::string depth = std::string(name).substr(4);
    gst_structure_set(format, "format", G_TYPE_STRING, ("GBR" + depth).c_str(), nullptr);
  }
  set_colorimetry(caps.get(), complete_colorimetry(packets.get(), caps.get()));
  // A decoder may put the rate of the bitstream's headers back.
  const GValue* rate =
      gst_structure_get_value(gst_caps_get_structure(packets.get(), 0), "framerate");
  if (rate != nullptr) gst_structure_set_value(format, "framerate", rate);
  remove_colorimetry_set_aside(format);
  return caps;
}

bool FrameConverter::take_event(Owned<GstEvent> event) {
  const GstCaps* frames = caps_in(event.get());
  if (frames == nullptr) return pass(std::move(event));
  auto caps = labelled(frames);
  if (caps_ && gst_caps_is_equal(caps_.get(), caps.get())) return true;
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps.get())) return false;
  GST_CAT_INFO_OBJECT(input_log(), element(), "frames are %" GST_PTR_FORMAT, caps.get());
  const bool in_host_memory = gst_caps_features_is_equal(gst_caps_get_features(frames, 0),
                                                         GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY);
  try {
    auto chain = in_host_memory ? conversion_for(info) : pass_through();
    if (caps_) drain();
    fill(std::move(chain));
  } catch (const std::runtime_error& missing) {
    failed_(missing.what());
    return false;
  }
  caps_ = std::move(caps);
  format_ = GST_VIDEO_INFO_FORMAT(&info);
  frame_bytes_ = info.size;
  begin(caps_.get());
  return true;
}

GstFlowReturn FrameConverter::take_buffer(Owned<GstBuffer> frame) {
  if (const GstVideoMeta* meta = gst_buffer_get_video_meta(frame.get());
      meta != nullptr && meta->format != format_) {
    frame = adopt(gst_buffer_make_writable(frame.release()));
    gst_buffer_get_video_meta(frame.get())->format = format_;
  }
  if (format_ == GST_VIDEO_FORMAT_RGB8P && gst_buffer_get_size(frame.get()) < frame_bytes_) {
    failed_("GStreamer loses the palette of uncompressed video");
    return GST_FLOW_ERROR;
  }
  return pass(std::move(frame));
}

}  // namespace seamline::gst

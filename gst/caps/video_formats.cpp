#include "gst/caps/video_formats.h"

#include <sstream>

#include "gst/caps/caps.h"
#include "gst/memory/device_context.h"

namespace seamline::gst {
namespace {

// Best first: what decoders give and encoders take.
constexpr const char* formats =
    "NV12 I420 P010_10LE RGBA BGRA RGBx BGRx ARGB ABGR xRGB xBGR RGB BGR YV12 NV21 Y42B Y444 YUY2 "
    "UYVY YVYU AYUV VUYA GRAY8 GRAY16_LE GRAY16_BE P012_LE P016_LE I420_10LE I420_10BE I420_12LE "
    "I420_12BE I422_10LE I422_10BE I422_12LE I422_12BE Y444_10LE Y444_10BE Y444_12LE Y444_12BE "
    "Y444_16LE Y444_16BE RGBP BGRP GBR GBRA GBR_10LE GBR_12LE GBR_16LE RGB10A2_LE BGR10A2_LE "
    "RGBA64_LE BGRA64_LE ARGB64_LE ABGR64_LE ARGB64 AYUV64";

/// Asking GStreamer for CUDA memory in any other format aborts the process.
bool cuda_memory_has(const std::string& format) {
  const std::string known =
      " NV12 I420 P010_10LE RGBA BGRA RGBx BGRx ARGB ABGR RGB BGR YV12 NV21 Y42B Y444 YUY2 UYVY "
      "P016_LE I420_10LE I422_10LE I422_12LE Y444_16LE RGBP BGRP GBR GBRA RGB10A2_LE BGR10A2_LE ";
  return (known + DeviceContext::newer_formats()).find(' ' + format + ' ') != std::string::npos;
}

}  // namespace

Owned<GstCaps> caps_of_formats(FormatTest passes) {
  std::string in_cuda;
  std::string in_system;
  std::istringstream names(formats);
  for (std::string name; names >> name;) {
    const GstVideoFormat format = gst_video_format_from_string(name.c_str());
    if (format == GST_VIDEO_FORMAT_UNKNOWN || !passes(*gst_video_format_get_info(format))) continue;
    in_system += (in_system.empty() ? "{ " : ", ") + name;
    if (cuda_memory_has(name)) in_cuda += (in_cuda.empty() ? "{ " : ", ") + name;
  }
  return video_caps(in_cuda + " }", in_system + " }");
}

Depth depth_of(const GstVideoFormatInfo& format) {
  const int bits = static_cast<int>(format.depth[0]);
  if (format.n_components == 4 && format.depth[3] == 2) return {4, bits};
  return {bits > 8 ? 2 : 1, bits, static_cast<int>(format.shift[0])};
}

int lane_of(const GstVideoFormatInfo& format, unsigned component) {
  // For P010 and its kin, GStreamer says that V starts one byte after U.
  return kernels::divide_up(static_cast<int>(format.poffset[component]), depth_of(format).bytes);
}

bool is_big_endian(const GstVideoFormatInfo& format) {
  return format.depth[0] > 8 && !GST_VIDEO_FORMAT_INFO_IS_LE(&format);
}

bool is_packed_422(const GstVideoFormatInfo& format) {
  return format.n_planes == 1 && format.w_sub[1] == 1;
}

}  // namespace seamline::gst

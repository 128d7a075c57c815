#include "gst/caps/caps.h"

#include "core/image/pixel_format.h"
#include "core/runtime/arguments.h"

namespace seamline::gst {
namespace {

constexpr const char* cuda_feature = "memory:CUDAMemory";

PixelFormat pixel_format_of(GstVideoFormat format) {
  switch (format) {
    case GST_VIDEO_FORMAT_NV12: return PixelFormat::nv12;
    case GST_VIDEO_FORMAT_I420: return PixelFormat::i420;
    case GST_VIDEO_FORMAT_P010_10LE: return PixelFormat::p010;
    case GST_VIDEO_FORMAT_YUY2: return PixelFormat::yuy2;
    case GST_VIDEO_FORMAT_UYVY: return PixelFormat::uyvy;
    case GST_VIDEO_FORMAT_RGBA: return PixelFormat::rgba;
    case GST_VIDEO_FORMAT_BGRA: return PixelFormat::bgra;
    // MappedFrames widens those of fewer bytes.
    case GST_VIDEO_FORMAT_GRAY8:
    case GST_VIDEO_FORMAT_RGB:
    case GST_VIDEO_FORMAT_RGBx: return PixelFormat::rgbx;
    case GST_VIDEO_FORMAT_BGR:
    case GST_VIDEO_FORMAT_BGRx: return PixelFormat::bgrx;
    case GST_VIDEO_FORMAT_RGBA64_LE: return PixelFormat::rgba64;
    default:
      refuse(std::string("The format ") + gst_video_format_to_string(format) + " is not supported");
  }
}

Matrix matrix_of(const GstVideoInfo& info) {
  switch (info.colorimetry.matrix) {
    case GST_VIDEO_COLOR_MATRIX_BT601: return Matrix::bt601;
    case GST_VIDEO_COLOR_MATRIX_BT709: return Matrix::bt709;
    case GST_VIDEO_COLOR_MATRIX_BT2020: return Matrix::bt2020;
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M: return Matrix::smpte240m;
    case GST_VIDEO_COLOR_MATRIX_FCC: return Matrix::fcc;
    // Unstated: GStreamer's own guess.
    default: return info.height > 576 ? Matrix::bt709 : Matrix::bt601;
  }
}

/// GStreamer has no CUDA memory in RGBA64 or grey.
Owned<GstCaps> stitcher_caps(const std::string& more, const std::string& more_in_system) {
  const std::string formats = "{ NV12, I420, P010_10LE, RGBA, BGRA, RGBx, BGRx" + more;
  return video_caps(formats + " }", formats + ", RGBA64_LE" + more_in_system + " }");
}

}  // namespace

Owned<GstCaps> video_caps(const std::string& cuda_formats, const std::string& formats) {
  const std::string rest = ", width = " GST_VIDEO_SIZE_RANGE ", height = " GST_VIDEO_SIZE_RANGE
                           ", framerate = " GST_VIDEO_FPS_RANGE;
  const std::string text = std::string("video/x-raw(") + cuda_feature + "), format = (string) " +
                           cuda_formats + rest + "; video/x-raw, format = (string) " + formats +
                           rest;
  return adopt(gst_caps_from_string(text.c_str()));
}

Owned<GstCaps> readable_caps() { return stitcher_caps(", YUY2, UYVY, RGB, BGR", ", GRAY8"); }
Owned<GstCaps> writable_caps() { return stitcher_caps("", ""); }

bool is_cuda_memory(const GstCaps* caps, unsigned index) {
  if (index >= gst_caps_get_size(caps)) return false;
  const GstCapsFeatures* features = gst_caps_get_features(caps, index);
  return !gst_caps_features_is_any(features) && gst_caps_features_contains(features, cuda_feature);
}

Owned<GstCaps> in_memory(const GstCaps* caps, bool cuda) {
  auto result = adopt(gst_caps_new_empty());
  for (unsigned i = 0; i < gst_caps_get_size(caps); ++i) {
    if (is_cuda_memory(caps, i) == cuda) gst_caps_append(result.get(), gst_caps_copy_nth(caps, i));
  }
  return result;
}

Owned<GstCaps> in_either_memory(const GstCaps* caps) {
  GstCaps* result = gst_caps_copy(caps);
  for (unsigned i = 0; i < gst_caps_get_size(caps); ++i) {
    result = gst_caps_merge_structure_full(
        result, gst_structure_copy(gst_caps_get_structure(caps, i)),
        is_cuda_memory(caps, i) ? nullptr : gst_caps_features_from_string(cuda_feature));
  }
  return adopt(result);
}

Owned<GstCaps> producible(const Accelerator& accelerator, const GstCaps* caps) {
  return accelerator.may_use_cuda() ? adopt(gst_caps_copy(caps)) : in_memory(caps, false);
}

bool answer_caps_query(GstQuery* query, GstCaps* caps) {
  GstCaps* asked = nullptr;
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    gst_query_parse_caps(query, &asked);
    const auto result =
        adopt(asked != nullptr ? gst_caps_intersect_full(asked, caps, GST_CAPS_INTERSECT_FIRST)
                               : gst_caps_ref(caps));
    gst_query_set_caps_result(query, result.get());
    return true;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
    gst_query_parse_accept_caps(query, &asked);
    gst_query_set_accept_caps_result(query, gst_caps_is_subset(asked, caps));
    return true;
  }
  return false;
}

Colorimetry colorimetry_of(const GstVideoInfo& info) {
  const bool is_yuv = GST_VIDEO_INFO_IS_YUV(&info);
  Colorimetry colorimetry{.full_range = !is_yuv};
  if (info.colorimetry.range != GST_VIDEO_COLOR_RANGE_UNKNOWN) {
    colorimetry.full_range = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  }
  if (!is_yuv) return colorimetry;
  colorimetry.matrix = matrix_of(info);
  if (info.chroma_site != GST_VIDEO_CHROMA_SITE_UNKNOWN) {
    colorimetry.chroma_cosited_x = (info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0;
    colorimetry.chroma_cosited_y = (info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0;
  }
  return colorimetry;
}

FrameFormat frame_format_of(const GstVideoInfo& info) {
  return {pixel_format_of(GST_VIDEO_INFO_FORMAT(&info)), info.width, info.height,
          colorimetry_of(info), static_cast<double>(info.par_n) / info.par_d};
}

}  // namespace seamline::gst

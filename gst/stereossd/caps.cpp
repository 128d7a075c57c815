#include "gst/stereossd/caps.h"

#include "core/runtime/arguments.h"
#include "gst/caps/caps.h"
#include "gst/caps/video_formats.h"

namespace seamline::gst {
namespace {

/// Best first.
std::vector<std::string> formats_for(StereoView view) {
  switch (view) {
    case StereoView::disparity: return {"GRAY8", "GRAY16_LE", "NV12", "P016_LE"};
    case StereoView::depth: return {"GRAY16_LE", "P016_LE"};
    default: return {"RGBA", "BGRA", "RGBx", "BGRx"};
  }
}

Owned<GstCaps> candidate(const std::string& format, const GstVideoInfo& input) {
  auto caps = adopt(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, format.c_str(), "width", G_TYPE_INT, input.width,
      "height", G_TYPE_INT, input.height, "pixel-aspect-ratio", GST_TYPE_FRACTION, input.par_n,
      input.par_d, "interlace-mode", G_TYPE_STRING, "progressive", nullptr));
  gst_caps_set_features(caps.get(), 0, gst_caps_features_new_any());
  if (format == "NV12" || format == "P016_LE") {
    constexpr const char* full_range_bt709 = "1:3:5:1";
    gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING, full_range_bt709, nullptr);
  }
  return caps;
}

/// Of a component's first sample, in its plane.
int high_byte_of(const GstVideoFormatInfo& format, unsigned component) {
  const int bytes = depth_of(format).bytes;
  return lane_of(format, component) * bytes + (is_big_endian(format) ? 0 : bytes - 1);
}

}  // namespace

Owned<GstCaps> stereo_input_caps() {
  const std::string common =
      "NV12, I420, YV12, NV21, Y42B, Y444, P010_10LE, P016_LE, RGBA, BGRA, "
      "RGBx, BGRx, ARGB, ABGR, RGB, BGR, YUY2, UYVY";
  return video_caps("{ " + common + " }", "{ GRAY8, " + common + ", GRAY16_LE, GRAY16_BE }");
}

Owned<GstCaps> stereo_output_caps() {
  const std::string common = "NV12, P016_LE, RGBA, BGRA, RGBx, BGRx";
  return video_caps("{ " + common + " }", "{ GRAY8, GRAY16_LE, " + common + " }");
}

Owned<GstCaps> stereo_picture_caps() {
  const std::string formats = "{ RGBA, BGRA, RGBx, BGRx, NV12, I420 }";
  return video_caps(formats, formats);
}

Owned<GstCaps> choose_stereo_caps(const GstCaps* allowed, StereoView view,
                                  const GstVideoInfo& input, bool prefer_cuda) {
  const std::vector<std::string> formats = formats_for(view);
  for (const bool cuda : {prefer_cuda, !prefer_cuda}) {
    for (const std::string& format : formats) {
      auto caps =
          adopt(gst_caps_intersect_full(in_memory(allowed, cuda).get(),
                                        candidate(format, input).get(), GST_CAPS_INTERSECT_FIRST));
      if (gst_caps_is_empty(caps.get())) continue;
      caps = adopt(gst_caps_make_writable(gst_caps_truncate(caps.release())));
      gst_structure_fixate_field_nearest_fraction(gst_caps_get_structure(caps.get(), 0),
                                                  "framerate", input.fps_n, input.fps_d);
      return adopt(gst_caps_fixate(caps.release()));
    }
  }
  std::string list;
  for (const std::string& format : formats) list += (list.empty() ? "" : " or ") + format;
  refuse("This view is " + list + " of the inputs' size, " + size_text(input.width, input.height) +
         ", which the next element does not take");
}

LumaSource luma_source(const MappedFrames::ConstPlanes& planes, const GstVideoInfo& info) {
  LumaSource source{planes[0]};
  source.full_range = colorimetry_of(info).full_range;
  const auto* offsets = info.finfo->poffset;
  if (GST_VIDEO_INFO_IS_RGB(&info)) {
    constexpr std::array bt601{77, 150, 29};  // As OpenCV makes grey.
    for (int i = 0; i < 3; ++i) source.weights[offsets[i]] = bt601[i];
  } else {
    source.weights[high_byte_of(*info.finfo, 0)] = 256;
  }
  return source;
}

ColourSource colour_source(const MappedFrames::ConstPlanes& planes, const GstVideoInfo& info) {
  const GstVideoFormatInfo& format = *info.finfo;
  ColourSource source{.is_rgb = GST_VIDEO_INFO_IS_RGB(&info), .colorimetry = colorimetry_of(info)};
  for (unsigned c = 0; c < std::min(format.n_components, 3U); ++c) {
    const ConstPlane& plane = planes[format.plane[c]];
    const int across = static_cast<int>(format.w_sub[c]);
    const int down = static_cast<int>(format.h_sub[c]);
    constexpr int half_pixel = kernels::position_steps / 2;
    source.components[c] = {
        {plane.data + high_byte_of(format, c), plane.stride, GST_VIDEO_INFO_COMP_WIDTH(&info, c),
         GST_VIDEO_INFO_COMP_HEIGHT(&info, c)},
        format.pixel_stride[c],
        across,
        down,
        source.colorimetry.chroma_cosited_x ? 0 : across * half_pixel,
        source.colorimetry.chroma_cosited_y ? 0 : down * half_pixel};
  }
  return source;
}

StereoOutput::Samples samples_of(StereoView view, const GstVideoInfo& output) {
  using enum StereoOutput::Samples;
  if (GST_VIDEO_INFO_IS_RGB(&output)) return output.finfo->poffset[0] == 0 ? rgba : bgra;
  if (output.finfo->depth[0] == 8) return pixels;
  return view == StereoView::depth ? millimetres : sixteenths;
}

}  // namespace seamline::gst

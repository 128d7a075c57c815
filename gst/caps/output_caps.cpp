#include "gst/caps/output_caps.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "core/runtime/arguments.h"
#include "gst/caps/caps.h"
#include "gst/caps/colorimetry.h"

namespace seamline::gst {
namespace {

/// Narrows the caps to those with this value, unless that leaves none.
bool prefer(Owned<GstCaps>& caps, const char* field, const std::string& value) {
  const auto filter =
      adopt(gst_caps_new_simple("video/x-raw", field, G_TYPE_STRING, value.c_str(), nullptr));
  gst_caps_set_features(filter.get(), 0, gst_caps_features_new_any());
  auto narrowed =
      adopt(gst_caps_intersect_full(caps.get(), filter.get(), GST_CAPS_INTERSECT_FIRST));
  if (gst_caps_is_empty(narrowed.get())) return false;
  caps = std::move(narrowed);
  return true;
}

const GstVideoFormatInfo* choose_format(Owned<GstCaps>& caps, const GstVideoInfo& wanted) {
  std::vector formats{GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_I420,     GST_VIDEO_FORMAT_P010_10LE,
                      GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_BGRA,     GST_VIDEO_FORMAT_RGBx,
                      GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_RGBA64_LE};
  if (GST_VIDEO_INFO_IS_RGB(&wanted)) std::ranges::rotate(formats, formats.begin() + 3);
  formats.insert(formats.begin(), GST_VIDEO_INFO_FORMAT(&wanted));
  for (const GstVideoFormat format : formats) {
    if (prefer(caps, "format", gst_video_format_to_string(format))) {
      return gst_video_format_get_info(format);
    }
  }
  refuse("The next element takes no format that this one can give");
}

/// Its own matrix and range if they are allowed, and else others, which the core converts to. The
/// primaries stay, and the transfer changes only for another name of the same curve.
void prefer_colours(Owned<GstCaps>& caps, const GstVideoColorimetry& own) {
  for (const auto transfer : {own.transfer, GST_VIDEO_TRANSFER_BT709, GST_VIDEO_TRANSFER_BT2020_10,
                              GST_VIDEO_TRANSFER_BT2020_12, GST_VIDEO_TRANSFER_BT601}) {
    if (!gst_video_transfer_function_is_equivalent(own.transfer, 8, transfer, 8)) continue;
    for (const auto matrix : {own.matrix, GST_VIDEO_COLOR_MATRIX_BT709,
                              GST_VIDEO_COLOR_MATRIX_BT2020, GST_VIDEO_COLOR_MATRIX_BT601}) {
      for (const auto range :
           {own.range, GST_VIDEO_COLOR_RANGE_16_235, GST_VIDEO_COLOR_RANGE_0_255}) {
        const GstVideoColorimetry other{range, matrix, transfer, own.primaries};
        const std::string name = take_string(gst_video_colorimetry_to_string(&other));
        if (name.empty() || prefer(caps, "colorimetry", name)) return;
      }
    }
  }
}

void choose_colorimetry(Owned<GstCaps>& caps, const GstVideoInfo& wanted, bool rgb) {
  GstVideoColorimetry colorimetry = wanted.colorimetry;
  const bool is_grey = GST_VIDEO_INFO_IS_GRAY(&wanted);
  if (is_grey && colorimetry.primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN) {
    colorimetry.primaries = GST_VIDEO_COLOR_PRIMARIES_BT709;
  }
  if (is_grey && colorimetry.transfer == GST_VIDEO_TRANSFER_UNKNOWN) {
    colorimetry.transfer = rgb ? GST_VIDEO_TRANSFER_SRGB : GST_VIDEO_TRANSFER_BT709;
  }
  if (is_grey || rgb != GST_VIDEO_INFO_IS_RGB(&wanted)) {
    // Only the matrix and the range are converted, so the rest stays true.
    colorimetry.matrix = rgb ? GST_VIDEO_COLOR_MATRIX_RGB : usual_matrix(colorimetry.primaries);
    colorimetry.range = rgb ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
  } else if (!rgb && colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN) {
    // Left unstated, it would be guessed anew from the output's size.
    const bool high_definition = colorimetry_of(wanted).matrix == Matrix::bt709;
    colorimetry.matrix =
        high_definition ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601;
  }
  prefer_colours(caps, colorimetry);
  if (rgb) return;
  const std::string site = take_string(gst_video_chroma_site_to_string(wanted.chroma_site));
  prefer(caps, "chroma-site", site.empty() ? "mpeg2" : site);
}

void choose_size(GstStructure* structure, int width, int height) {
  const auto nearest = [&](const char* field, int target) {
    const auto trial = adopt(gst_structure_copy(structure));
    gst_structure_fixate_field_nearest_int(trial.get(), field, target);
    gst_structure_get_int(trial.get(), field, &target);
    return target;
  };
  // Even, which encoders need.
  const auto in_shape = [](int side, double ratio) {
    return static_cast<int>(std::clamp(2 * std::round(side * ratio / 2), 2.0, 1e9));
  };
  int chosen_width = nearest("width", width);
  const int fitting = chosen_width == width ? height : in_shape(chosen_width, 1.0 * height / width);
  const int chosen_height = nearest("height", fitting);
  if (chosen_height != fitting) {
    chosen_width = nearest("width", in_shape(chosen_height, 1.0 * width / height));
  }
  gst_structure_set(structure, "width", G_TYPE_INT, chosen_width, "height", G_TYPE_INT,
                    chosen_height, nullptr);
}

}  // namespace

bool peer_wants_cuda(GstPad* pad) {
  const auto caps = adopt(gst_pad_peer_query_caps(pad, nullptr));
  return !gst_caps_is_empty(in_memory(caps.get(), true).get());
}

bool feeds_byte_writer(GstPad* pad) {
  const auto peer = adopt(gst_pad_get_peer(pad));
  const auto element = peer ? adopt(gst_pad_get_parent_element(peer.get())) : nullptr;
  if (!element) return false;
  const std::string_view kind = gst_element_get_metadata(element.get(), "klass");
  if (kind == "Sink/File" || kind == "Sink/Network") return true;
  const auto follow = [](GstPad* next, gpointer) -> gboolean { return feeds_byte_writer(next); };
  return gst_pad_forward(peer.get(), follow, nullptr);
}

Owned<GstCaps> choose_output(const GstCaps* allowed, const GstVideoInfo& wanted, bool prefer_cuda,
                             int width, int height) {
  auto caps = in_memory(allowed, prefer_cuda);
  if (gst_caps_is_empty(caps.get())) caps = in_memory(allowed, !prefer_cuda);
  const GstVideoFormatInfo* format = choose_format(caps, wanted);
  choose_colorimetry(caps, wanted, GST_VIDEO_FORMAT_INFO_IS_RGB(format));
  prefer(caps, "interlace-mode", "progressive");

  caps = adopt(gst_caps_make_writable(gst_caps_truncate(caps.release())));
  GstStructure* structure = gst_caps_get_structure(caps.get(), 0);
  choose_size(structure, width, height);
  gst_structure_fixate_field_nearest_fraction(structure, "framerate", wanted.fps_n, wanted.fps_d);
  if (gst_structure_has_field(structure, "pixel-aspect-ratio")) {
    gst_structure_fixate_field_nearest_fraction(structure, "pixel-aspect-ratio", 1, 1);
  } else {
    gst_structure_set(structure, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, nullptr);
  }
  return adopt(gst_caps_fixate(caps.release()));
}

}  // namespace seamline::gst

#include "gst/caps/colour_matching.h"

#include "gst/caps/colorimetry.h"

namespace seamline::gst {

bool needs_conversion(const GstVideoColorimetry& from, const GstVideoColorimetry& to) {
  const bool same_curve = from.transfer == to.transfer || (!is_hdr(from) && !is_hdr(to));
  const bool same_gamut = from.primaries == to.primaries ||
                          from.primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN ||
                          to.primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN;
  return !(same_curve && same_gamut) && (is_hdr_or_wide_gamut(from) || is_hdr_or_wide_gamut(to));
}

ColourEncoding encoding_of(const GstVideoColorimetry& colorimetry) {
  ColourEncoding encoding;
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_SRGB) encoding.transfer = Transfer::srgb;
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67) encoding.transfer = Transfer::hlg;
  if (colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084) encoding.transfer = Transfer::pq;
  GstVideoColorPrimaries name = colorimetry.primaries;
  if (name == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN) {
    name = is_hdr(colorimetry) ? GST_VIDEO_COLOR_PRIMARIES_BT2020 : GST_VIDEO_COLOR_PRIMARIES_BT709;
  }
  const GstVideoColorPrimariesInfo& is = *gst_video_color_primaries_get_info(name);
  encoding.primaries = {is.Rx, is.Ry, is.Gx, is.Gy, is.Bx, is.By};
  return encoding;
}

}  // namespace seamline::gst

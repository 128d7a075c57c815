// What stitchmask and the encoders after it both need to know about colours.
#pragma once

#include <gst/video/video.h>

namespace seamline::gst {

/// A custom query, which stitchmask sends downstream before it first chooses its output. The field
/// "caps" has the cameras' format, rate and colorimetry, so that an encoder can be chosen for them.
inline constexpr const char* camera_format_query = "seamline-camera-format";

inline bool is_hdr(const GstVideoColorimetry& colorimetry) {
  return colorimetry.transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
         colorimetry.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

/// True for video that looks plainly wrong if it is taken for BT.709 or sRGB.
inline bool is_hdr_or_wide_gamut(const GstVideoColorimetry& colorimetry) {
  switch (colorimetry.primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_BT2020:
    case GST_VIDEO_COLOR_PRIMARIES_ADOBERGB:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTEST428:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTERP431:
    case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432: return true;
    default: return is_hdr(colorimetry);
  }
}

/// The matrix that players expect with these primaries.
inline GstVideoColorMatrix usual_matrix(GstVideoColorPrimaries primaries) {
  return primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020 ? GST_VIDEO_COLOR_MATRIX_BT2020
                                                       : GST_VIDEO_COLOR_MATRIX_BT709;
}

}  // namespace seamline::gst

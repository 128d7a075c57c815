// Display-referred conversion (ITU-R BT.2408): each pixel becomes the light that a display would
// give, with 1 for reference white; then it changes primaries, and HDR's highlights are rolled off.
// videoconvert would put PQ's 10000 cd/m2 at white, which leaves a picture nearly black.
#include "tools/output/srgb_conversion.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "gst/colorimetry.h"
#include "kernels/vector.h"

namespace seamline::output {
namespace {

using kernels::Double3;

constexpr double reference_white_nits = 203;
constexpr double pq_peak_nits = 10000;
constexpr double hlg_peak_nits = 1000;
constexpr double hlg_system_gamma = 1.2;  ///< BT.2100's, for that peak.
constexpr Double3 bt2020_luminance{0.2627, 0.678, 0.0593};
/// Light up to here is kept as it is. Reference white then comes out at 0.8.
constexpr double knee = 0.6;

/// Red, green and blue in CIE XYZ.
using Primaries = std::array<Double3, 3>;

double volume(const Double3& a, const Double3& b, const Double3& c) {
  return dot(a, Double3{b.y * c.z - b.z * c.y, b.z * c.x - b.x * c.z, b.x * c.y - b.y * c.x});
}

/// How much of each primary makes a colour, by Cramer's rule.
Double3 shares_in(const Double3& colour, const Primaries& primaries) {
  const auto& [r, g, b] = primaries;
  return Double3{volume(colour, g, b), volume(r, colour, b), volume(r, g, colour)} *
         (1 / volume(r, g, b));
}

/// They add up to sRGB's white, so that grey stays grey.
Primaries primaries_of(GstVideoColorPrimaries name) {
  const auto xyz = [](double x, double y) { return Double3{x, y, 1 - x - y}; };
  const GstVideoColorPrimariesInfo& is = *gst_video_color_primaries_get_info(name);
  const GstVideoColorPrimariesInfo& srgb =
      *gst_video_color_primaries_get_info(GST_VIDEO_COLOR_PRIMARIES_BT709);
  const Primaries unit{xyz(is.Rx, is.Ry), xyz(is.Gx, is.Gy), xyz(is.Bx, is.By)};
  const Double3 scale = shares_in(xyz(srgb.Wx, srgb.Wy), unit);
  return {unit[0] * scale.x, unit[1] * scale.y, unit[2] * scale.z};
}

/// Reinhard's curve above the knee, on the largest channel so that hues stay.
Double3 roll_off(const Double3& light) {
  const double largest = std::max({light.x, light.y, light.z});
  if (largest <= knee) return light;
  const double over = largest - knee;
  return light * ((knee + (1 - knee) * over / (over + 1 - knee)) / largest);
}

guint8 srgb_code(double light) {
  const double value =
      gst_video_transfer_function_encode(GST_VIDEO_TRANSFER_SRGB, std::clamp(light, 0.0, 1.0));
  return static_cast<guint8>(std::lround(255 * value));
}

}  // namespace

void convert_to_srgb(GstVideoFrame& frame, const GstVideoColorimetry& from) {
  const bool hdr = gst::is_hdr(from);
  const bool hlg = from.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
  const double peak = hdr ? (hlg ? hlg_peak_nits : pq_peak_nits) / reference_white_nits : 1;
  // A viewer shows every other curve's codes as sRGB's, as it does for ordinary video.
  const GstVideoTransferFunction curve = hdr ? from.transfer : GST_VIDEO_TRANSFER_SRGB;
  std::array<double, 256> linear{};
  for (int code = 0; code < 256; ++code) {
    linear.at(code) = gst_video_transfer_function_decode(curve, code / 255.0);
  }
  Primaries in_srgb = primaries_of(from.primaries);
  for (Double3& primary : in_srgb) {
    primary = shares_in(primary, primaries_of(GST_VIDEO_COLOR_PRIMARIES_BT709)) * peak;
  }

  for (std::ptrdiff_t y = 0; y < GST_VIDEO_FRAME_HEIGHT(&frame); ++y) {
    guint8* pixel = static_cast<guint8*>(frame.data[0]) + y * frame.info.stride[0];
    for (int x = 0; x < GST_VIDEO_FRAME_WIDTH(&frame); ++x, pixel += 4) {
      Double3 own{linear[pixel[0]], linear[pixel[1]], linear[pixel[2]]};
      if (hlg) own = own * std::pow(dot(own, bt2020_luminance), hlg_system_gamma - 1);
      Double3 light = in_srgb[0] * own.x + in_srgb[1] * own.y + in_srgb[2] * own.z;
      if (hdr) light = roll_off(light);
      pixel[0] = srgb_code(light.x);
      pixel[1] = srgb_code(light.y);
      pixel[2] = srgb_code(light.z);
    }
  }
}

}  // namespace seamline::output

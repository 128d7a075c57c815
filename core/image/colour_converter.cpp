#include "core/image/colour_converter.h"

#include <algorithm>
#include <cmath>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/image/pixel_format.h"

namespace seamline {
namespace {

using kernels::CurveTable;
using kernels::Double3;

constexpr double hlg_system_gamma = 1.2;  ///< BT.2100's, for a peak of 1000 cd/m2.

double peak_nits(Transfer transfer) {
  return transfer == Transfer::pq ? 10000 : transfer == Transfer::hlg ? 1000 : 203;
}

/// From 0 to 1. HLG's is the scene's light, and the others' a display's.
double light_of_code(Transfer transfer, double code) {
  switch (transfer) {
    case Transfer::srgb:
      return code <= 0.04045 ? code / 12.92 : std::pow((code + 0.055) / 1.055, 2.4);
    case Transfer::bt1886: return std::pow(code, 2.4);
    case Transfer::hlg:
      return code <= 0.5 ? code * code / 3
                         : (std::exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    case Transfer::pq: break;
  }
  const double root = std::pow(code, 1 / 78.84375);
  return std::pow(std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root),
                  1 / 0.1593017578125);
}

double code_of_light(Transfer transfer, double light) {
  double code = 0;
  for (int bit = 1; bit <= 20; ++bit) {
    const double step = std::ldexp(1.0, -bit);
    if (light_of_code(transfer, code + step) < light) code += step;
  }
  return code;
}

/// Red, green and blue in CIE XYZ.
using Primaries = std::array<Double3, 3>;

double triple_product(const Double3& a, const Double3& b, const Double3& c) {
  return dot(a, Double3{b.y * c.z - b.z * c.y, b.z * c.x - b.x * c.z, b.x * c.y - b.y * c.x});
}

/// How much of each primary makes a colour, by Cramer's rule.
Double3 shares_in(const Double3& colour, const Primaries& primaries) {
  const auto& [r, g, b] = primaries;
  return Double3{triple_product(colour, g, b), triple_product(r, colour, b),
                 triple_product(r, g, colour)} *
         (1 / triple_product(r, g, b));
}

/// They add up to white.
Primaries primaries_of(const ColourEncoding& encoding) {
  const auto xyz = [](double x, double y) { return Double3{x, y, 1 - x - y}; };
  const auto& xy = encoding.primaries;
  const Primaries unit{xyz(xy[0], xy[1]), xyz(xy[2], xy[3]), xyz(xy[4], xy[5])};
  const Double3 scale = shares_in(xyz(0.3127, 0.329), unit);
  return {unit[0] * scale.x, unit[1] * scale.y, unit[2] * scale.z};
}

kernels::Recolouring recolouring_between(ColourEncoding from, const ColourEncoding& to) {
  const double brightness = peak_nits(from.transfer) / peak_nits(to.transfer);
  // A viewer shows the codes of one SDR curve as those of another.
  if (brightness == 1) from.transfer = to.transfer;

  kernels::Recolouring result{};
  for (int i = 0; i <= CurveTable::steps; ++i) {
    const double x = 1.0 * i / CurveTable::steps;
    result.light_of_code.values[i] = static_cast<float>(light_of_code(from.transfer, x));
    result.code_of_root.values[i] = static_cast<float>(code_of_light(to.transfer, x * x * x * x));
  }
  if (from.transfer == Transfer::hlg) result.source_power = hlg_system_gamma - 1;
  if (to.transfer == Transfer::hlg) result.destination_power = 1 / hlg_system_gamma - 1;
  Primaries columns = primaries_of(from);
  for (Double3& primary : columns) primary = shares_in(primary, primaries_of(to)) * brightness;
  const auto& [r, g, b] = columns;
  result.primaries.rows = {to_float(Double3{r.x, g.x, b.x}), to_float(Double3{r.y, g.y, b.y}),
                           to_float(Double3{r.z, g.z, b.z})};
  result.rolls_off = brightness > 1;
  return result;
}

}  // namespace

void ColourConverter::convert(const ConstFrame& source, const ColourEncoding& from,
                              const Frame& destination, const ColourEncoding& to, Stream stream) {
  if (tabulated_ != std::array{from, to}) {
    const kernels::Recolouring recolouring = recolouring_between(from, to);
    recolouring_ = {std::span(&recolouring, 1), stream};
    tabulated_ = {from, to};
  }
  const kernels::WarpSource read = source_of(source);
  launch(kernels::RecolourJob{read.layout, read.planes, to_rgb(source.format), recolouring_.data(),
                              from_rgb(destination.format), destination_of(destination)},
         stream);
}

const Frame& ColourConverter::spare_frame(const FrameFormat& like, Backend backend) {
  FrameFormat format = like;
  format.pixels = is_rgb(like.pixels) ? PixelFormat::rgba64 : PixelFormat::p010;
  if (spare_.view().format != format) spare_ = {format, backend};
  return spare_.view();
}

}  // namespace seamline

#include "core/image/colour_space.h"

#include <algorithm>

#include "core/image/pixel_format.h"

namespace seamline {
namespace {

using kernels::Affine;
using kernels::Float3;

/// The shares of red, green and blue in luma.
Float3 luma_weights(Matrix matrix) {
  switch (matrix) {
    case Matrix::bt601: return {0.299F, 0.587F, 0.114F};
    case Matrix::bt2020: return {0.2627F, 0.678F, 0.0593F};
    case Matrix::smpte240m: return {0.212F, 0.701F, 0.087F};
    case Matrix::fcc: return {0.30F, 0.59F, 0.11F};
    default: return {0.2126F, 0.7152F, 0.0722F};
  }
}

Affine scaling(const Float3& scale, const Float3& offset) {
  return {{{{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}}}, offset};
}

/// Code = offset + span x value, for R'G'B' and luma from 0 to 1, and chroma from -0.5 to 0.5.
struct Codes {
  Float3 span;
  Float3 offset;
  float largest;
};

Codes codes_of(const FrameFormat& format) {
  const float depth = format.pixels == PixelFormat::rgba64 ? 256
                      : format.pixels == PixelFormat::p010 ? 4
                                                           : 1;
  const float largest = 256 * depth - 1;
  const bool full = format.colorimetry.full_range;
  const float luma = full ? largest : 219 * depth;
  const float black = full ? 0 : 16 * depth;
  if (is_rgb(format.pixels)) return {{luma, luma, luma}, {black, black, black}, largest};
  const float chroma = full ? largest : 224 * depth;
  return {{luma, chroma, chroma}, {black, 128 * depth, 128 * depth}, largest};
}

/// Its own inverse.
Affine channel_order(PixelFormat pixels) {
  const bool swapped = pixels == PixelFormat::bgra || pixels == PixelFormat::bgrx;
  return swapped ? Affine{{{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}}, {}} : scaling({1, 1, 1}, {});
}

}  // namespace

kernels::Float2 black_and_white(const FrameFormat& format) {
  const Codes codes = codes_of(format);
  return kernels::Float2{codes.offset.x, codes.offset.x + codes.span.x} *
         (256 / (codes.largest + 1));
}

Affine chain(const Affine& first, const Affine& second) {
  Affine result{{}, second(first.offset)};
  for (int i = 0; i < 3; ++i) {
    const Float3& row = second.rows[i];
    result.rows[i] = first.rows[0] * row.x + first.rows[1] * row.y + first.rows[2] * row.z;
  }
  return result;
}

Affine to_rgb(const FrameFormat& format) {
  const auto [span, offset, largest] = codes_of(format);
  // P010 is read as whole 16-bit words.
  const float codes = format.pixels == PixelFormat::p010 ? 65535.0F / 64 : largest;
  const Affine values = scaling({codes / span.x, codes / span.y, codes / span.z},
                                {-offset.x / span.x, -offset.y / span.y, -offset.z / span.z});
  if (is_rgb(format.pixels)) return chain(values, channel_order(format.pixels));
  const auto [r, g, b] = luma_weights(format.colorimetry.matrix);
  return chain(values, {{{{1, 0, 2 * (1 - r)},
                          {1, -2 * (1 - b) * b / g, -2 * (1 - r) * r / g},
                          {1, 2 * (1 - b), 0}}},
                        {}});
}

Affine from_rgb(const FrameFormat& format) {
  const auto [span, offset, largest] = codes_of(format);
  const Affine codes = scaling(span * (1 / largest), offset * (1 / largest));
  if (is_rgb(format.pixels)) return chain(channel_order(format.pixels), codes);
  const Float3 luma = luma_weights(format.colorimetry.matrix);
  return chain({{luma, (Float3{0, 0, 1} - luma) * (0.5F / (1 - luma.z)),
                 (Float3{1, 0, 0} - luma) * (0.5F / (1 - luma.x))},
                {}},
               codes);
}

kernels::PhotometricCorrection correction_of(const Camera& camera) {
  const Colour& colour = camera.colour;
  const auto encoded_gain = [&](double cast) {
    return static_cast<float>(
        std::pow(std::exp2(colour.exposure) / cast, kernels::transfer_exponent));
  };
  const auto width = static_cast<float>(camera.width);
  const auto height = static_cast<float>(camera.height);
  const float half_diagonal = std::hypot(width, height) / 2;
  // Hugin counts from half a pixel past the middle.
  kernels::Vignette vignette{{0.5F + static_cast<float>(colour.vignette_shift.x + 0.5) / width,
                              0.5F + static_cast<float>(colour.vignette_shift.y + 0.5) / height},
                             {width / half_diagonal, height / half_diagonal}};
  std::ranges::copy(colour.vignette, vignette.terms.begin());
  return {{encoded_gain(colour.red), encoded_gain(1), encoded_gain(colour.blue)}, 0, vignette};
}

bool is_neutral(const Colour& colour) {
  constexpr double unseen = 1e-4;  // Hugin rounds E, and not Eev.
  return std::abs(colour.exposure) < unseen && colour.red == 1 && colour.blue == 1 &&
         colour.vignette == Colour().vignette;
}

Affine tint_of(int camera) {
  // Steps of the golden angle keep neighbours apart, for any number of cameras.
  const auto channel = [&](double phase) {
    return static_cast<float>(0.55 +
                              0.45 * std::cos(camera * 2.39996 - phase * 2 * kernels::pi / 3));
  };
  const Float3 hue{channel(0), channel(1), channel(2)};
  // Dark scenes still show their tint.
  constexpr float floor = 0.35F;
  const Float3 luma = luma_weights(Matrix::bt709) * (1 - floor);
  return {{luma * hue.x, luma * hue.y, luma * hue.z}, hue * floor};
}

}  // namespace seamline

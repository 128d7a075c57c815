// Converts a frame to other primaries and another transfer function, through display light
// (ITU-R BT.2408).
#pragma once

#include "kernels/seam/interpolate.h"
#include "kernels/warp/warp.h"

namespace seamline::kernels {

/// A function on 0 to 1, as evenly spaced values with straight lines between them.
struct CurveTable {
  static constexpr int steps = 1024;
  std::array<float, steps + 1> values;

  SEAMLINE_HOST_DEVICE float operator()(float x) const {
    const float at = saturated(x) * steps;
    const int below = lesser(static_cast<int>(at), steps - 1);
    return values[below] + (at - below) * (values[below + 1] - values[below]);
  }
};

/// Light is a share of its own side's peak.
struct Recolouring {
  CurveTable light_of_code;
  CurveTable code_of_root;  ///< By the fourth root of light, as the curves are steep near black.
  /// A display scales HLG's light by its luminance to a power. Each is 0 for other transfers.
  float source_power;
  float destination_power;
  Affine primaries;
  bool rolls_off;  ///< The source may be brighter than the destination's peak.

  SEAMLINE_HOST_DEVICE Float3 operator()(const Float3& rgb) const {
    const Float3 own{light_of_code(rgb.x), light_of_code(rgb.y), light_of_code(rgb.z)};
    Float3 light = primaries(by_luminance(own, source_power));
    if (rolls_off) light = roll_off(light);
    light = by_luminance(light, destination_power);
    const auto code = [&](float share) {
      return code_of_root(std::sqrt(std::sqrt(saturated(share))));
    };
    return {code(light.x), code(light.y), code(light.z)};
  }

 private:
  SEAMLINE_HOST_DEVICE static Float3 by_luminance(const Float3& light, float power) {
    if (power == 0) return light;
    const float luminance = dot(light, Float3{0.2627F, 0.678F, 0.0593F});
    return light * std::pow(greater(luminance, 1e-9F), power);
  }

  /// Reinhard's curve above a knee, on the largest channel so that hues stay. HDR's reference white
  /// comes out at 0.8 of SDR's.
  SEAMLINE_HOST_DEVICE static Float3 roll_off(const Float3& light) {
    constexpr float knee = 0.6F;
    const float largest = greater(light.x, greater(light.y, light.z));
    if (largest <= knee) return light;
    const float over = largest - knee;
    return light * ((knee + (1 - knee) * over / (over + 1 - knee)) / largest);
  }
};

/// The frames have one size. Alpha is kept from RGB to RGB.
struct RecolourJob {
  Layout layout;
  std::array<SampledPlane, 3> planes;
  Affine to_rgb;
  const Recolouring* recolouring;  ///< In the back end's memory.
  Affine from_rgb;
  Destination destination;

  [[nodiscard]] SEAMLINE_HOST_DEVICE int width() const { return planes[0].view.width; }
  [[nodiscard]] SEAMLINE_HOST_DEVICE int height() const { return planes[0].view.height; }

  /// Converts the 2x2 block from (left, top).
  SEAMLINE_HOST_DEVICE void convert_block(int left, int top) const {
    Float3 at_site{};
    for (int i = 0; i < 4; ++i) {
      const int x = lesser(left + i % 2, width() - 1);
      const int y = lesser(top + i / 2, height() - 1);
      const Float3 value = from_rgb((*recolouring)(to_rgb(samples_at(x, y))));
      destination.store_pixel(x, y, value, is_rgb(layout) ? read(0, x, y, 3) : 1);
      const Float2& site = destination.chroma_site;
      at_site = at_site +
                value * ((i % 2 == 0 ? 1 - site.x : site.x) * (i / 2 == 0 ? 1 - site.y : site.y));
    }
    if (!is_rgb(destination.layout)) destination.store_chroma(left / 2, top / 2, at_site);
  }

 private:
  [[nodiscard]] SEAMLINE_HOST_DEVICE float read(int plane, int x, int y, int channel) const {
    const PlaneElements elements = elements_of(layout);
    const int index = x * (plane == 0 ? elements.first_channels : elements.chroma_channels);
    const ConstPlaneView& view = planes[plane].view;
    return elements.channel_bytes == 2
               ? view.row<const std::uint16_t>(y)[index + channel] * (1 / 65535.0F)
               : view.row(y)[index + channel] * (1 / 255.0F);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE Float3 samples_at(int x, int y) const {
    if (is_rgb(layout)) return {read(0, x, y, 0), read(0, x, y, 1), read(0, x, y, 2)};
    const auto& [view, placement] = planes[1];
    const Float2 at = placement({(x + 0.5F) / width(), (y + 0.5F) / height()}) - Float2{0.5F, 0.5F};
    const int rows = view.height;
    const bool planar = layout == Layout::planar;
    const bool packed = layout == Layout::yuy2 || layout == Layout::uyvy;
    const int u = layout == Layout::yuy2 ? 1 : 0;
    const int v = planar ? 0 : u + (packed ? 2 : 1);
    const Float2 chroma =
        bilinear({at.x, clamped(at.y, 0.0F, rows - 1.0F)}, view.width, [&](int column, int row) {
          row = lesser(row, rows - 1);
          return Float2{read(1, column, row, u), read(planar ? 2 : 1, column, row, v)};
        });
    return {read(0, x, y, layout == Layout::uyvy ? 1 : 0), chroma.x, chroma.y};
  }
};

void run(const RecolourJob& job, Cpu target);
void run(const RecolourJob& job, Cuda target);

}  // namespace seamline::kernels

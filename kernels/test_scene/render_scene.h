// Draws what a camera sees of the test scene into a frame.
#pragma once

#include "kernels/geometry/projection.h"
#include "kernels/test_scene/scene.h"
#include "kernels/warp/warp.h"

namespace seamline::kernels {

/// One lens on the frame, or the ideal panorama.
struct Eye {
  bool ideal;
  Panorama panorama;
  Lens lens;
  Axes axes;
  Float3 origin;
  Double2 rig_size;  ///< Of the picture that `lens` or `panorama` describes.
  /// The picture is black further than this from the circle's centre; 0 for no circle.
  double circle_radius;
  Double2 circle_centre;
  /// What a stitcher would correct, so the picture gets the opposite.
  Float3 encoded_gain;
  Vignette vignette;

  [[nodiscard]] SEAMLINE_HOST_DEVICE Double2 pixel_at(const Double2& position) const {
    return {position.x * rig_size.x - 0.5, position.y * rig_size.y - 0.5};
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE std::optional<Double3> ray_at(const Double2& position) const {
    const Double2 pixel = pixel_at(position);
    if (ideal) return panorama.direction_of(pixel);
    const Double2 out = pixel - circle_centre;
    if (circle_radius > 0 && out.x * out.x + out.y * out.y > circle_radius * circle_radius) {
      return std::nullopt;
    }
    const std::optional<Double3> local = unproject(lens, pixel);
    if (!local) return std::nullopt;
    return axes.to_world(*local);
  }
};

inline constexpr int shot_side = 16;

/// A square of the frame to draw.
struct Shot {
  int left;
  int top;
  std::uint32_t spheres;  ///< The ones that may show in it.
};

/// All pointers are in the back end's memory.
struct RenderSceneJob {
  const Eye* eyes;
  int eye_count;
  const Shot* shots;
  int shot_count;
  const Sphere* spheres;
  ConstPlaneView picture;  ///< If it has data, this equirectangular RGBA picture is the scene.
  float encoded_gain;
  Affine from_rgb;
  Destination destination;

  /// Where lenses share a frame, the nearest has the pixel.
  [[nodiscard]] SEAMLINE_HOST_DEVICE const Eye& eye_at(const Double2& position) const {
    int best = 0;
    double least = 1e300;
    for (int i = 0; i < eye_count; ++i) {
      const Double2 out = eyes[i].pixel_at(position) - eyes[i].lens.centre;
      if (const double square = out.x * out.x + out.y * out.y; square < least) {
        least = square;
        best = i;
      }
    }
    return eyes[best];
  }

  /// Draws the 2x2 block from (x, y), with four rays for each pixel and for its chroma.
  SEAMLINE_HOST_DEVICE void draw_block(int x, int y, std::uint32_t candidates) const {
    const PlaneView& frame = destination.planes[0];
    if (x >= frame.width || y >= frame.height) return;
    const auto position = [&](double across, double down) {
      return Double2{lesser(x + across, 1.0 * frame.width) / frame.width,
                     lesser(y + down, 1.0 * frame.height) / frame.height};
    };
    // Inverting the lens is slow, and rays are as good as linear across a block.
    const Eye& eye = eye_at(position(1, 1));
    const auto middle = eye.ray_at(position(1, 1));
    const auto left = eye.ray_at(position(0.5, 1));
    const auto above = eye.ray_at(position(1, 0.5));
    const Float3 ray = to_float(middle.value_or(Double3{}));
    const Float3 across = (ray - to_float(left.value_or(middle.value_or(Double3{})))) * 2;
    const Float3 down = (ray - to_float(above.value_or(middle.value_or(Double3{})))) * 2;
    const Float3 dim =
        eye.encoded_gain * (eye.vignette.encoded_gain_at(to_float(position(1, 1))) / encoded_gain);

    const bool rgb = is_rgb(destination.layout);
    for (int point = 0; point < (rgb ? 4 : 5); ++point) {
      const int column = point % 2;
      const int row = point / 2;
      const bool site = point == 4;
      if (!site && (x + column >= frame.width || y + row >= frame.height)) continue;
      const Float2 at = site ? destination.chroma_site : Float2{1.0F * column, 1.0F * row};
      Float3 sum{};
      for (int i = 0; i < 4 && middle; ++i) {
        const float spread = site ? 0.5F : 0.25F;
        const Float3 sample =
            normalised(ray + across * (at.x - 0.5F + (i % 2 == 0 ? -spread : spread)) +
                       down * (at.y - 0.5F + (i < 2 ? -spread : spread)));
        sum =
            sum + (picture.data != nullptr ? look_up(picture, sample)
                                           : trace(eye.origin, sample, spheres, candidates).colour);
      }
      const Float3 value = from_rgb(expose(sum * 0.25F, {1 / dim.x, 1 / dim.y, 1 / dim.z}));
      if (site) {
        destination.store_chroma(x / 2, y / 2, value);
      } else {
        destination.store_pixel(x + column, y + row, value);
      }
    }
  }
};

void run(const RenderSceneJob& job, Cpu target);
void run(const RenderSceneJob& job, Cuda target);

}  // namespace seamline::kernels

// The part of its input's picture that a camera shows, in that picture's pixel coordinates.
#pragma once

#include <array>

#include "kernels/geometry/vector.h"

namespace seamline::kernels {

/// A rectangle, edges included.
template <class Real>
struct BasicBounds {
  Vector2<Real> least;
  Vector2<Real> most;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool contains(const Vector2<Real>& p) const {
    return p.x >= least.x && p.x <= most.x && p.y >= least.y && p.y <= most.y;
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool touches(const BasicBounds& other) const {
    return other.most.x >= least.x && other.least.x <= most.x && other.most.y >= least.y &&
           other.least.y <= most.y;
  }
  [[nodiscard]] SEAMLINE_HOST_DEVICE Vector2<Real> nearest_to(const Vector2<Real>& p) const {
    return {clamped(p.x, least.x, most.x), clamped(p.y, least.y, most.y)};
  }
  SEAMLINE_HOST_DEVICE void include(const Vector2<Real>& p) {
    least = {lesser(least.x, p.x), lesser(least.y, p.y)};
    most = {greater(most.x, p.x), greater(most.y, p.y)};
  }
};
using Bounds = BasicBounds<double>;
using FloatBounds = BasicBounds<float>;

struct Edge {
  Float2 from;
  Float2 to;
};

/// Filled by the non-zero winding rule, as Hugin fills its masks.
struct Polygon {
  static constexpr int band_count = 64;

  FloatBounds bounds;
  /// The edges that reach slice i in y are those from first_edge[i] up to first_edge[i + 1].
  std::array<int, band_count + 1> first_edge;

  [[nodiscard]] SEAMLINE_HOST_DEVICE int band_of(float y) const {
    const float place = (y - bounds.least.y) / (bounds.most.y - bounds.least.y + 1);
    return static_cast<int>(clamped(place * band_count, 0.0F, band_count - 1.0F));
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool contains(const Edge* edges, const Float2& p) const {
    if (!bounds.contains(p)) return false;
    const int band = band_of(p.y);
    int winding = 0;
    for (int i = first_edge[band]; i < first_edge[band + 1]; ++i) {
      const auto& [from, to] = edges[i];
      if ((from.y <= p.y) == (to.y <= p.y)) continue;
      const float crossing = from.x + (p.y - from.y) / (to.y - from.y) * (to.x - from.x);
      if (crossing > p.x) winding += to.y > from.y ? 1 : -1;
    }
    return winding != 0;
  }

  /// False only if the rectangle is all inside or all outside.
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool may_cross(const Edge* edges,
                                                    const FloatBounds& rectangle) const {
    if (!bounds.touches(rectangle)) return false;
    const int end = first_edge[band_of(rectangle.most.y) + 1];
    for (int i = first_edge[band_of(rectangle.least.y)]; i < end; ++i) {
      FloatBounds edge{edges[i].from, edges[i].from};
      edge.include(edges[i].to);
      if (edge.touches(rectangle)) return true;
    }
    return false;
  }
};

/// What is inside the crop, and not masked out.
struct Outline {
  enum class Cover { none, part, all };

  /// Pixels past an edge, as in Hugin. It also keeps the wrap and the poles of a 360 picture
  /// inside.
  static constexpr float slack = 0.25F;

  FloatBounds bounds;
  Float2 circle_centre;
  float circle_radius;  ///< 0 without a circular crop.
  const Polygon* excluded;
  int excluded_count;
  const Edge* edges;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool shows(const Float2& pixel) const {
    if (!in_crop(pixel)) return false;
    for (int i = 0; i < excluded_count; ++i) {
      if (excluded[i].contains(edges, pixel)) return false;
    }
    return true;
  }

  /// `part` also stands for not sure.
  [[nodiscard]] SEAMLINE_HOST_DEVICE Cover cover_of(const FloatBounds& rectangle) const {
    if (!bounds.touches(rectangle) || !near_centre(rectangle.nearest_to(circle_centre), rim)) {
      return Cover::none;
    }
    // The crop is convex, so it holds all that lies between corners that it holds.
    const auto& [least, most] = rectangle;
    bool all = well_inside(least) && well_inside(most) && well_inside({least.x, most.y}) &&
               well_inside({most.x, least.y});
    for (int i = 0; i < excluded_count; ++i) {
      if (excluded[i].may_cross(edges, rectangle)) {
        all = false;
      } else if (excluded[i].contains(edges, least)) {
        return Cover::none;
      }
    }
    return all ? Cover::all : Cover::part;
  }

 private:
  /// Further than this from the circle, the pixels around a point are all on one side of it.
  static constexpr float rim = 1.5F;

  /// Within the circle, made `margin` pixels larger.
  [[nodiscard]] SEAMLINE_HOST_DEVICE bool near_centre(const Float2& pixel, float margin) const {
    const Float2 out = pixel - circle_centre;
    const float radius = circle_radius + margin;
    return circle_radius == 0 || (radius > 0 && out.x * out.x + out.y * out.y <= radius * radius);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool well_inside(const Float2& pixel) const {
    return bounds.contains(pixel) && near_centre(pixel, -rim);
  }

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool in_crop(const Float2& pixel) const {
    if (!bounds.contains(pixel) || !near_centre(pixel, rim)) return false;
    if (near_centre(pixel, -rim)) return true;
    // The circle keeps whole pixels, as in Hugin, and a point needs some of its colour from them.
    float share = 0;
    for (int i = 0; i < 4; ++i) {
      const Float2 corner{std::floor(pixel.x) + (i & 1), std::floor(pixel.y) + (i >> 1)};
      const Float2 away = corner - pixel;
      if (near_centre(corner, 0)) share += (1 - std::abs(away.x)) * (1 - std::abs(away.y));
    }
    return share >= 0.5F - slack;
  }
};

}  // namespace seamline::kernels

#include "core/rig/outline.h"

#include <algorithm>

namespace seamline {
namespace {

kernels::Float2 place_of(const Point& point) {
  return to_float(kernels::Double2{point.x, point.y});
}

/// Its edges are added to `edges`.
kernels::Polygon polygon_of(const std::vector<Point>& points, std::vector<kernels::Edge>& edges) {
  kernels::Polygon polygon{.bounds = {place_of(points[0]), place_of(points[0])}};
  for (const Point& point : points) polygon.bounds.include(place_of(point));
  for (int band = 0; band < kernels::Polygon::band_count; ++band) {
    polygon.first_edge[band] = static_cast<int>(edges.size());
    kernels::Float2 from = place_of(points.back());
    for (const Point& point : points) {
      const kernels::Float2 to = place_of(point);
      if (polygon.band_of(std::min(from.y, to.y)) <= band &&
          polygon.band_of(std::max(from.y, to.y)) >= band) {
        edges.push_back({from, to});
      }
      from = to;
    }
  }
  polygon.first_edge.back() = static_cast<int>(edges.size());
  return polygon;
}

}  // namespace

Outline::Outline(const Camera& camera) {
  Box box{0, 0, static_cast<double>(camera.width), static_cast<double>(camera.height)};
  if (camera.crop) {
    Box crop = camera.crop->box;
    if (camera.crop->circle) {
      // Hugin's circle is about this pixel, which is half a pixel from the middle of the box.
      const kernels::Double2 centre{(crop.left + crop.right) / 2, (crop.top + crop.bottom) / 2};
      const double radius = std::min(crop.right - crop.left, crop.bottom - crop.top) / 2;
      crop_.circle_centre = to_float(centre);
      crop_.circle_radius = static_cast<float>(radius);
      crop = {std::ceil(centre.x - radius), std::ceil(centre.y - radius),
              std::floor(centre.x + radius) + 1, std::floor(centre.y + radius) + 1};
    }
    box = {std::max(box.left, crop.left), std::max(box.top, crop.top),
           std::min(box.right, crop.right), std::min(box.bottom, crop.bottom)};
  }
  constexpr double half_pixel = 0.5;
  constexpr double slack = kernels::Outline::slack;
  crop_.bounds = {place_of({box.left - half_pixel - slack, box.top - half_pixel - slack}),
                  place_of({box.right - half_pixel + slack, box.bottom - half_pixel + slack})};
  for (const Mask& mask : camera.masks) {
    (mask.include ? included_ : excluded_).push_back(polygon_of(mask.polygon, edges_));
  }
}

bool Outline::includes(const kernels::Double2& pixel) const {
  return shows(pixel) && std::ranges::any_of(included_, [&](const kernels::Polygon& mask) {
           return mask.contains(edges_.data(), to_float(pixel));
         });
}

}  // namespace seamline

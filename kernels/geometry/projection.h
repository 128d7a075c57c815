// Output projections: from a pixel of the panorama to a direction. A new one goes here alone.
#pragma once

#include <array>
#include <optional>

#include "kernels/geometry/lens.h"

namespace seamline::kernels {

enum class Projection {
  equirectangular,
  cylindrical,
  rectilinear,
  panini,
  mercator,
  stereographic,
  fisheye,
  cubemap,
  eac,
  top_down,
};

struct ProjectionKind {
  const char* name;  ///< As rig files and properties spell it.
  double usual_fov;  ///< In degrees.
  const char* description;
};

/// In the order of Projection.
inline constexpr std::array<ProjectionKind, 10> projection_kinds{{
    {"equirectangular", 360, "Longitude and latitude, as 360 players read them"},
    {"cylindrical", 360, "A wide strip in which upright lines stay straight"},
    {"rectilinear", 90, "An ordinary camera: all straight lines stay straight"},
    {"panini", 150,
     "A wide view in which upright lines, and those through the middle, are straight"},
    {"mercator", 360, "A wide strip in which small shapes are not stretched"},
    {"stereographic", 180, "Circles stay circles; looking down, a little planet"},
    {"fisheye", 180, "Equidistant, as for a dome"},
    {"cubemap", 360, "Six faces: right, left, up, and below them down, front, back"},
    {"eac", 360, "YouTube's equi-angular cube map"},
    {"top-down", 90, "A map of the ground from above, for a rig that has 'ground'"},
}};

/// Its faces fill the picture, whatever the field of view.
SEAMLINE_HOST_DEVICE bool is_cube(Projection projection) {
  return projection == Projection::cubemap || projection == Projection::eac;
}

/// The lens that makes the same picture along the horizon. A map of a plane is a rectilinear
/// picture of it from straight above.
SEAMLINE_HOST_DEVICE LensModel lens_of(Projection projection) {
  switch (projection) {
    case Projection::top_down:
    case Projection::rectilinear: return LensModel::rectilinear;
    case Projection::fisheye: return LensModel::equidistant;
    case Projection::panini:
    case Projection::stereographic: return LensModel::stereographic;
    case Projection::cylindrical: return LensModel::cylindrical;
    case Projection::equirectangular:
    case Projection::mercator:
    case Projection::cubemap:
    case Projection::eac: break;
  }
  return LensModel::equirectangular;
}

/// The point of the projection's plane that shows a unit direction, if any. Not for a cube.
inline std::optional<Double2> point_of(Projection projection, const Double3& direction) {
  if (lens_of(projection) == LensModel::rectilinear) {
    if (direction.z < 1e-6) return std::nullopt;
    return Double2{direction.x, direction.y} * (1 / direction.z);
  }
  if (projection == Projection::panini) {
    const double ahead = std::hypot(direction.x, direction.z) + direction.z;
    if (ahead < 1e-6) return std::nullopt;
    return Double2{direction.x, direction.y} * (2 / ahead);
  }
  std::optional<Double2> point = to_plane(lens_of(projection), direction);
  if (point && projection == Projection::mercator) point->y = std::asinh(std::tan(point->y));
  return point;
}

/// True if x is the longitude, so that a picture of 360 degrees meets itself.
constexpr bool goes_round(Projection projection) {
  return projection == Projection::equirectangular || projection == Projection::cylindrical ||
         projection == Projection::mercator;
}

/// The side of a cube's face, on the plane that touches the sphere in its middle.
constexpr double face_side(Projection cube) { return cube == Projection::eac ? pi / 2 : 2; }

/// The unit direction that a point of the projection's plane shows, if any.
template <std::floating_point Real = double>
SEAMLINE_HOST_DEVICE std::optional<Vector3<Real>> direction_of(Projection projection,
                                                               Vector2<Real> point) {
  switch (projection) {
    case Projection::top_down:
    case Projection::rectilinear: return normalised(Vector3<Real>{point.x, point.y, 1});
    case Projection::panini:
      return normalised(Vector3<Real>{point.x, point.y, 1 - point.x * point.x / 4});
    case Projection::mercator: point.y = std::atan(std::sinh(point.y)); break;
    default: break;
  }
  return from_plane(lens_of(projection), point);
}

/// Which of the faces along one side of a cube map has a pixel, and where: from -1 to 1.
template <class Real>
struct FacePlace {
  int face;
  Real at;
};

/// Faces are whole pixels, so they differ in size if `faces` does not divide `length`.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE FacePlace<Real> cubemap_place(Real pixel, int length, int faces) {
  const auto start_of = [&](int face) { return (face * length + faces - 1) / faces; };
  int face = 0;
  while (face + 1 < faces && pixel + 0.5F >= start_of(face + 1)) ++face;
  const int size = greater(start_of(face + 1) - start_of(face), 1);
  return {face, 2 * (pixel + 0.5F - start_of(face)) / size - 1};
}

/// FFmpeg's `c3x2`.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Vector3<Real> cubemap_direction(const Vector2<Real>& pixel, int width,
                                                     int height) {
  const auto [column, u] = cubemap_place(pixel.x, width, 3);
  const auto [row, v] = cubemap_place(pixel.y, height, 2);
  switch (3 * row + column) {
    case 0: return normalised(Vector3<Real>{1, v, -u});
    case 1: return normalised(Vector3<Real>{-1, v, u});
    case 2: return normalised(Vector3<Real>{u, -1, v});
    case 3: return normalised(Vector3<Real>{u, 1, -v});
    case 4: return normalised(Vector3<Real>{u, v, 1});
    default: return normalised(Vector3<Real>{-u, v, -1});
  }
}

/// Left, front and right, above a row that runs from the floor over the back to the sky. Each row
/// has a border of two pixels, which goes on past its faces' edges.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Vector3<Real> eac_direction(const Vector2<Real>& pixel, int width,
                                                 int height) {
  constexpr Real border = 2;
  const Real across = 3 * (pixel.x + 0.5F - border) / greater<Real>(width - 2 * border, 1);
  const int column = static_cast<int>(clamped<Real>(across, 0, 2));
  const Real row_height = height / Real{2};
  const int row = pixel.y + 0.5F < row_height ? 0 : 1;
  const Real down =
      (pixel.y + 0.5F - row * row_height - border) / greater<Real>(row_height - 2 * border, 1);
  const auto on_face = [](Real share) {
    const Real at = 2 * share - 1;
    return std::abs(at) < 1 ? std::tan(at * (pi_v<Real> / 4)) : at;
  };
  const Real u = on_face(across - column);
  const Real v = on_face(down);
  const Vector3<Real> ray = column == 0   ? Vector3<Real>{-1, v, u}
                            : column == 1 ? Vector3<Real>{u, v, 1}
                                          : Vector3<Real>{1, v, -u};
  return normalised(row == 0 ? ray : Vector3<Real>{-ray.y, -ray.x, -ray.z});
}

template <class Real>
struct BasicPanorama {
  Projection projection;
  int width;
  int height;
  Vector2<Real> step;  ///< On the projection's plane, or in the middle of a face, for each pixel.
  Vector2<Real>
      centre;  ///< The pixel that is straight ahead; off the middle if the picture is cropped.
  BasicAxes<Real> axes;  ///< Where it looks.

  /// The pixels that have one make a convex shape, symmetric about `centre`.
  [[nodiscard]] SEAMLINE_HOST_DEVICE std::optional<Vector3<Real>> direction_of(
      const Vector2<Real>& pixel) const {
    const std::optional<Vector3<Real>> local =
        projection == Projection::cubemap ? cubemap_direction(pixel, width, height)
        : projection == Projection::eac
            ? eac_direction(pixel, width, height)
            : kernels::direction_of<Real>(
                  projection, {(pixel.x - centre.x) * step.x, (pixel.y - centre.y) * step.y});
    if (!local) return std::nullopt;
    return axes.to_world(*local);
  }
};
using Panorama = BasicPanorama<double>;

inline BasicPanorama<float> to_float(const Panorama& panorama) {
  return {panorama.projection,       panorama.width,
          panorama.height,           to_float(panorama.step),
          to_float(panorama.centre), to_float(panorama.axes)};
}

}  // namespace seamline::kernels

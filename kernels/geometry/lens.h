// Lens models: from a ray in the camera's frame to a pixel, and back. A new model goes here alone.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "kernels/geometry/vector.h"

namespace seamline::kernels {

enum class LensModel {
  rectilinear,
  equidistant,
  orthographic,
  stereographic,
  equisolid,
  thoby,
  cylindrical,
  equirectangular,
  omni,           ///< Mei and Rives's unified model. Its shape is xi.
  double_sphere,  ///< Usenko, Demmel and Cremers's. Its shape is xi and alpha.
  eucm,           ///< The enhanced unified model. Its shape is alpha and beta.
  fov,            ///< Devernay and Faugeras's. Its shape is w.
  general,        ///< PTGui's fisheye. Its shape is k: -1 is orthographic and 1 rectilinear.
};

struct LensKind {
  std::string_view name;  ///< As rig files spell it.
  int shape_size = 0;     ///< How many numbers its shape has.
  const char* shape_rule = "no shape";
  bool (*allows)(Double2 shape) = [](Double2 shape) { return shape.x == 0 && shape.y == 0; };
};

/// In the order of LensModel.
inline constexpr std::array<LensKind, 13> lens_kinds{{
    {"rectilinear"},
    {"equidistant"},
    {"orthographic"},
    {"stereographic"},
    {"equisolid"},
    {"thoby"},
    {"cylindrical"},
    {"equirectangular"},
    {"omni", 1, "a xi above -1", [](Double2 shape) { return shape.x > -1; }},
    {"double-sphere", 2, "a xi between -1 and 1, and an alpha from 0 to 1",
     [](Double2 shape) { return std::abs(shape.x) < 1 && shape.y >= 0 && shape.y <= 1; }},
    {"eucm", 2, "an alpha from 0 to 1, and a beta above 0",
     [](Double2 shape) { return shape.x >= 0 && shape.x <= 1 && shape.y > 0; }},
    {"fov", 1, "a w between 0 and pi",
     [](Double2 shape) { return shape.x > 1e-9 && shape.x < pi; }},
    {"general", 1, "a k from -1 to 1", [](Double2 shape) { return std::abs(shape.x) <= 1; }},
}};

inline const LensKind& kind_of(LensModel model) { return lens_kinds[static_cast<int>(model)]; }

/// OpenCV's distortion of the model's plane, where r is the distance from its centre.
template <class Real>
struct BasicDistortion {
  Real k1 = 0, k2 = 0, k3 = 0, k4 = 0;  ///< r is scaled by 1 + k1 r^2 + ... + k4 r^8,
  Real d1 = 0, d2 = 0, d3 = 0;          ///< over 1 + d1 r^2 + d2 r^4 + d3 r^6.
  Real p1 = 0, p2 = 0;                  ///< Tangential.
  Real s1 = 0, s2 = 0, s3 = 0, s4 = 0;  ///< Thin prism.
  Vector2<Real> tilt_sine{0, 0};        ///< Of the sensor's tilt about x and y.
  Vector2<Real> tilt_cosine{1, 1};
};
using Distortion = BasicDistortion<double>;

template <class Real>
struct BasicLens {
  LensModel model;
  Vector2<Real> focal;   ///< Pixels for each unit of the model's plane.
  Vector2<Real> centre;  ///< The pixel on the axis.
  Vector2<Real> shear;  ///< x moves by shear.x for each pixel of y, and y by shear.y for each of x.
  /// PTLens: a radius q, in units of `ptlens_unit` on the model's plane, is scaled by
  /// a q^3 + b q^2 + c q + (1 - a - b - c).
  Real a, b, c, ptlens_unit;
  Real fold;  ///< The radius past which the distortion turns back on itself: see with_fold().
  Vector2<Real> shape;  ///< The model's own parameters, if it has any.
  std::optional<BasicDistortion<Real>> distortion;
};
using Lens = BasicLens<double>;

inline BasicLens<float> to_float(const Lens& lens) {
  const auto f = [](double value) { return static_cast<float>(value); };
  BasicLens<float> result{lens.model,
                          to_float(lens.focal),
                          to_float(lens.centre),
                          to_float(lens.shear),
                          f(lens.a),
                          f(lens.b),
                          f(lens.c),
                          f(lens.ptlens_unit),
                          f(lens.fold),
                          to_float(lens.shape)};
  if (const auto& d = lens.distortion) {
    result.distortion = {f(d->k1),
                         f(d->k2),
                         f(d->k3),
                         f(d->k4),
                         f(d->d1),
                         f(d->d2),
                         f(d->d3),
                         f(d->p1),
                         f(d->p2),
                         f(d->s1),
                         f(d->s2),
                         f(d->s3),
                         f(d->s4),
                         to_float(d->tilt_sine),
                         to_float(d->tilt_cosine)};
  }
  return result;
}

template <class Real>
inline constexpr Real thoby_scale = 1.47;
template <class Real>
inline constexpr Real thoby_rate = 0.713;

/// The angle of a point of the unit sphere, seen from `xi` behind its centre.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real from_behind(Real angle, Real xi) {
  return std::atan2(std::sin(angle), std::cos(angle) + xi);
}
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real undo_from_behind(Real angle, Real xi) {
  return angle + std::asin(xi * std::sin(angle));
}

template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real eucm_radius(Real angle, Real alpha, Real beta) {
  const Real aside = std::sin(angle);
  const Real ahead = std::cos(angle);
  return aside / (alpha * std::sqrt(beta * aside * aside + ahead * ahead) + (1 - alpha) * ahead);
}
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real eucm_angle(Real radius, Real alpha, Real beta) {
  const Real square = beta * radius * radius;
  return std::atan2(radius, (1 - alpha * alpha * square) /
                                (alpha * std::sqrt(1 - (2 * alpha - 1) * square) + 1 - alpha));
}
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real eucm_widest(Real alpha, Real beta) {
  const Real w = lesser(alpha, 1 - alpha) / greater(alpha, 1 - alpha);
  return std::atan2(std::sqrt(1 - w * w), -w * std::sqrt(beta));
}

/// How far from the centre of the model's plane a ray lands that is `angle` to the side of the
/// axis. Past widest_angle() the result has no meaning.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real radius_at(LensModel model, Real angle, Vector2<Real> shape = {}) {
  const Real k = shape.x;
  switch (model) {
    case LensModel::rectilinear: return std::tan(angle);
    case LensModel::orthographic: return std::sin(angle);
    case LensModel::stereographic: return 2 * std::tan(angle / 2);
    case LensModel::equisolid: return 2 * std::sin(angle / 2);
    case LensModel::thoby: return thoby_scale<Real> * std::sin(thoby_rate<Real> * angle);
    case LensModel::omni: return std::sin(angle) / (std::cos(angle) + k);
    case LensModel::double_sphere: return eucm_radius(from_behind(angle, k), shape.y, Real{1});
    case LensModel::eucm: return eucm_radius(angle, k, shape.y);
    case LensModel::fov:
      return std::atan2(2 * std::tan(k / 2) * std::sin(angle), std::cos(angle)) / k;
    case LensModel::general:
      return k == 0 ? angle : (k > 0 ? std::tan(k * angle) : std::sin(k * angle)) / k;
    case LensModel::equidistant:
    case LensModel::cylindrical:
    case LensModel::equirectangular: break;
  }
  return angle;
}

/// The inverse of radius_at(); NaN where there is none.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real angle_at(LensModel model, Real radius, Vector2<Real> shape = {}) {
  const Real k = shape.x;
  switch (model) {
    case LensModel::rectilinear: return std::atan(radius);
    case LensModel::orthographic: return std::asin(radius);
    case LensModel::stereographic: return 2 * std::atan(radius / 2);
    case LensModel::equisolid: return 2 * std::asin(radius / 2);
    case LensModel::thoby: return std::asin(radius / thoby_scale<Real>) / thoby_rate<Real>;
    case LensModel::omni: return undo_from_behind(std::atan(radius), k);
    case LensModel::double_sphere: return undo_from_behind(eucm_angle(radius, shape.y, Real{1}), k);
    case LensModel::eucm: return eucm_angle(radius, k, shape.y);
    case LensModel::fov:
      if (radius * k > pi_v<Real>) return NAN;
      return std::atan2(std::sin(radius * k), 2 * std::tan(k / 2) * std::cos(radius * k));
    case LensModel::general:
      return k == 0 ? radius : (k > 0 ? std::atan(k * radius) : std::asin(k * radius)) / k;
    case LensModel::equidistant:
    case LensModel::cylindrical:
    case LensModel::equirectangular: break;
  }
  return radius;
}

/// Past this angle from the axis a model would mirror what is behind it.
template <std::floating_point Real = double>
SEAMLINE_HOST_DEVICE Real widest_angle(LensModel model, Vector2<Real> shape = {}) {
  constexpr Real short_of_infinity = 1e-6;
  const Real k = shape.x;
  switch (model) {
    case LensModel::rectilinear: return pi_v<Real> / 2 - short_of_infinity;
    case LensModel::orthographic: return pi_v<Real> / 2;
    case LensModel::stereographic: return pi_v<Real> - short_of_infinity;
    case LensModel::thoby: return pi_v<Real> / 2 / thoby_rate<Real>;
    case LensModel::omni: return std::acos(k > 1 ? -1 / k : -k) - short_of_infinity;
    case LensModel::double_sphere:
      return undo_from_behind(eucm_widest(shape.y, Real{1}), k) - short_of_infinity;
    case LensModel::eucm: return eucm_widest(k, shape.y) - short_of_infinity;
    case LensModel::general:
      return pi_v<Real> / 2 / greater<Real>(std::abs(k), 0.5) - short_of_infinity;
    case LensModel::equisolid:
    case LensModel::fov:
    case LensModel::equidistant:
    case LensModel::cylindrical:
    case LensModel::equirectangular: break;
  }
  return pi_v<Real>;
}

/// Where a ray of any length lands on the model's plane.
template <std::floating_point Real = double>
SEAMLINE_HOST_DEVICE std::optional<Vector2<Real>> to_plane(LensModel model,
                                                           const Vector3<Real>& ray,
                                                           Vector2<Real> shape = {}) {
  if (model == LensModel::cylindrical || model == LensModel::equirectangular) {
    const Real level = std::sqrt(ray.x * ray.x + ray.z * ray.z);
    const Real longitude = std::atan2(ray.x, ray.z);
    if (model == LensModel::equirectangular)
      return Vector2<Real>{longitude, std::atan2(ray.y, level)};
    if (level < 1e-12F) return std::nullopt;
    return Vector2<Real>{longitude, ray.y / level};
  }
  const Real aside = std::sqrt(ray.x * ray.x + ray.y * ray.y);
  const Real angle = std::atan2(aside, ray.z);
  if (angle > widest_angle(model, shape)) return std::nullopt;
  if (aside == 0) return Vector2<Real>{radius_at(model, angle, shape), 0};
  const Real scale = radius_at(model, angle, shape) / aside;
  return Vector2<Real>{ray.x * scale, ray.y * scale};
}

/// The unit ray that lands on a point of the model's plane.
template <std::floating_point Real = double>
SEAMLINE_HOST_DEVICE std::optional<Vector3<Real>> from_plane(LensModel model,
                                                             const Vector2<Real>& point,
                                                             Vector2<Real> shape = {}) {
  constexpr Real rounding = std::is_same_v<Real, float> ? 1e-6 : 1e-9;
  if (model == LensModel::cylindrical || model == LensModel::equirectangular) {
    const Real latitude = model == LensModel::cylindrical ? -std::atan(point.y) : -point.y;
    if (std::abs(point.x) > pi_v<Real> + rounding ||
        std::abs(latitude) > pi_v<Real> / 2 + rounding) {
      return std::nullopt;
    }
    return direction_at(point.x, latitude);
  }
  const Real radius = std::sqrt(point.x * point.x + point.y * point.y);
  if (radius == 0) return Vector3<Real>{0, 0, 1};
  const Real angle = angle_at(model, radius, shape);
  if (!(angle <= widest_angle(model, shape))) return std::nullopt;
  const Real scale = std::sin(angle) / radius;
  return Vector3<Real>{point.x * scale, point.y * scale, std::cos(angle)};
}

template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real rational_divisor(const BasicDistortion<Real>& d, Real square) {
  return 1 + square * (d.d1 + square * (d.d2 + square * d.d3));
}

/// What the distortion multiplies a radius of the model's plane by.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Real radial_scale(const BasicLens<Real>& lens, Real radius) {
  const Real q = radius / lens.ptlens_unit;
  const Real scale = ((lens.a * q + lens.b) * q + lens.c) * q + (1 - lens.a - lens.b - lens.c);
  if (!lens.distortion) return scale;
  const BasicDistortion<Real>& d = *lens.distortion;
  const Real s = radius * radius;
  return scale * (1 + s * (d.k1 + s * (d.k2 + s * (d.k3 + s * d.k4)))) / rational_divisor(d, s);
}

/// The derivative of radius * radial_scale(radius).
SEAMLINE_HOST_DEVICE double radial_slope(const Lens& lens, double radius) {
  constexpr double step = 1e-6;
  const double scale = radial_scale(lens, radius);
  return scale + (radial_scale(lens, radius * (1 + step)) - scale) / step;
}

/// The part of the distortion that is not the same all round the axis.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE Vector2<Real> lopsided_shift(const BasicDistortion<Real>& d,
                                                  const Vector2<Real>& point) {
  const Real s = point.x * point.x + point.y * point.y;
  const Real along = 2 * (d.p1 * point.y + d.p2 * point.x);
  return {along * point.x + s * (d.p2 + d.s1 + s * d.s2),
          along * point.y + s * (d.p1 + d.s3 + s * d.s4)};
}

/// Where a point lands on the tilted sensor.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE std::optional<Vector2<Real>> tilted(const BasicDistortion<Real>& d,
                                                         const Vector2<Real>& point) {
  const auto [sin_x, sin_y] = d.tilt_sine;
  const auto [cos_x, cos_y] = d.tilt_cosine;
  const Real depth = sin_y * point.x + cos_y * (cos_x - sin_x * point.y);
  if (depth <= 0) return std::nullopt;
  return Vector2<Real>{cos_x * point.x / depth,
                       (cos_y * point.y - sin_x * sin_y * point.x) / depth};
}

SEAMLINE_HOST_DEVICE std::optional<Double2> undo_tilt(const Distortion& d, const Double2& point) {
  const auto [sin_x, sin_y] = d.tilt_sine;
  const auto [cos_x, cos_y] = d.tilt_cosine;
  const double x = point.x / cos_x;
  const double y = (point.y + sin_x * sin_y * x) / cos_y;
  const double depth = (1 - sin_y * x + cos_y * sin_x * y) / (cos_x * cos_y);
  if (depth <= 0) return std::nullopt;
  return Double2{x / depth, y / depth};
}

/// Completes a lens by finding its `fold`.
inline Lens with_fold(Lens lens) {
  constexpr double far_outside_any_picture = 1e7;
  const Distortion d = lens.distortion.value_or(Distortion{});
  const double linear = 6 * std::hypot(d.p1, d.p2) + 2 * std::hypot(d.s1, d.s3);
  const double cubic = 4 * std::hypot(d.s2, d.s4);
  lens.fold = 0;
  while (lens.fold < far_outside_any_picture) {
    const double r = lens.fold * 1.002 + 1e-3;
    // The most that lopsided_shift() can squeeze the plane by.
    const double squeeze = r * (linear + r * r * cubic);
    if (!(radial_slope(lens, r) > squeeze && radial_scale(lens, r) > squeeze)) break;
    // A step may pass both a pole and the zero beside it.
    if (!(rational_divisor(d, r * r) > 0)) break;
    lens.fold = r;
  }
  return lens;
}

/// The pixel that a ray reaches, which may lie outside the picture.
template <std::floating_point Real>
SEAMLINE_HOST_DEVICE std::optional<Vector2<Real>> project(const BasicLens<Real>& lens,
                                                          const Vector3<Real>& ray) {
  const std::optional<Vector2<Real>> ideal = to_plane(lens.model, ray, lens.shape);
  if (!ideal) return std::nullopt;
  const Real radius = std::sqrt(ideal->x * ideal->x + ideal->y * ideal->y);
  if (radius > lens.fold) return std::nullopt;
  const Real scale = radial_scale(lens, radius);
  Vector2<Real> point{ideal->x * scale, ideal->y * scale};
  if (lens.distortion) {
    const Vector2<Real> shift = lopsided_shift(*lens.distortion, *ideal);
    const auto on_sensor = tilted(*lens.distortion, {point.x + shift.x, point.y + shift.y});
    if (!on_sensor) return std::nullopt;
    point = *on_sensor;
  }
  const Real x = point.x * lens.focal.x;
  const Real y = point.y * lens.focal.y;
  return Vector2<Real>{lens.centre.x + x + lens.shear.x * y, lens.centre.y + y + lens.shear.y * x};
}

/// The point inside the fold that radial_scale() moves nearest to `distorted`: Newton's method,
/// kept inside a shrinking bracket.
SEAMLINE_HOST_DEVICE Double2 undo_radial(const Lens& lens, const Double2& distorted) {
  const double target = std::sqrt(distorted.x * distorted.x + distorted.y * distorted.y);
  if (target == 0) return distorted;
  double low = 0;
  double high = lens.fold;
  double radius = lesser(target, high);
  for (int step = 0; step < 100 && low < high; ++step) {
    const double excess = radius * radial_scale(lens, radius) - target;
    if (std::abs(excess) < 1e-13 * (1 + target)) break;
    (excess > 0 ? high : low) = radius;
    radius = lesser(radius - excess / radial_slope(lens, radius), lens.fold);
    if (!(radius > low && radius <= high)) radius = (low + high) / 2;
  }
  return {distorted.x * (radius / target), distorted.y * (radius / target)};
}

/// The point of the model's plane that the distortion moves to `distorted`. The lopsided part is
/// small, so taking it off again and again settles.
SEAMLINE_HOST_DEVICE std::optional<Double2> undistort(const Lens& lens, const Double2& distorted) {
  const double tolerance = 1e-11 * (1 + std::abs(distorted.x) + std::abs(distorted.y));
  Double2 shift{0, 0};
  for (int step = 0; step < 200; ++step) {
    const Double2 point = undo_radial(lens, {distorted.x - shift.x, distorted.y - shift.y});
    const Double2 last = shift;
    if (lens.distortion) shift = lopsided_shift(*lens.distortion, point);
    if (std::abs(shift.x - last.x) + std::abs(shift.y - last.y) > tolerance) continue;
    const double scale = radial_scale(lens, std::sqrt(point.x * point.x + point.y * point.y));
    const double miss = std::abs(point.x * scale + last.x - distorted.x) +
                        std::abs(point.y * scale + last.y - distorted.y);
    if (miss < tolerance) return point;
    break;
  }
  return std::nullopt;
}

/// The unit ray that reaches a pixel.
SEAMLINE_HOST_DEVICE std::optional<Double3> unproject(const Lens& lens, const Double2& pixel) {
  const double u = pixel.x - lens.centre.x;
  const double v = pixel.y - lens.centre.y;
  const double determinant = 1 - lens.shear.x * lens.shear.y;
  Double2 point{(u - lens.shear.x * v) / (determinant * lens.focal.x),
                (v - lens.shear.y * u) / (determinant * lens.focal.y)};
  if (lens.distortion) {
    const std::optional<Double2> level = undo_tilt(*lens.distortion, point);
    if (!level) return std::nullopt;
    point = *level;
  }
  const std::optional<Double2> ideal = undistort(lens, point);
  if (!ideal) return std::nullopt;
  return from_plane(lens.model, *ideal, lens.shape);
}

}  // namespace seamline::kernels

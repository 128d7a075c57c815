#include "core/rig/camera_model.h"

#include <algorithm>

#include "core/rig/ground.h"
#include "core/rig/pose.h"
#include "core/rig/rig_rules.h"

namespace seamline {
namespace {

using kernels::radians;

std::optional<kernels::Distortion> distortion_of(const Lens& lens) {
  const Lens plain;
  if (lens.radial == plain.radial && lens.rational == plain.rational &&
      lens.tangential == plain.tangential && lens.prism == plain.prism && lens.tilt == plain.tilt) {
    return std::nullopt;
  }
  const auto [k1, k2, k3, k4] = lens.radial;
  const auto [d1, d2, d3] = lens.rational;
  const auto [p1, p2] = lens.tangential;
  const auto [s1, s2, s3, s4] = lens.prism;
  const Double2 sine{std::sin(lens.tilt[0]), std::sin(lens.tilt[1])};
  const Double2 cosine{std::cos(lens.tilt[0]), std::cos(lens.tilt[1])};
  return kernels::Distortion{k1, k2, k3, k4, d1, d2, d3, p1, p2, s1, s2, s3, s4, sine, cosine};
}

kernels::Lens lens_of(const Camera& camera) {
  const Lens& lens = camera.lens;
  const double radius =
      lens.ptlens_radius > 0 ? lens.ptlens_radius : std::min(camera.width, camera.height) / 2.0;
  return kernels::with_fold({.model = lens_model_named(lens.model),
                             .focal = {lens.focal.x, lens.focal.y},
                             .centre = {lens.centre.x, lens.centre.y},
                             .shear = {lens.shear.x, lens.shear.y},
                             .a = lens.ptlens[0],
                             .b = lens.ptlens[1],
                             .c = lens.ptlens[2],
                             .ptlens_unit = radius / lens.focal.x,
                             .shape = {lens.shape[0], lens.shape[1]},
                             .distortion = distortion_of(lens)});
}

}  // namespace

bool is_inside_crop(const Camera& camera, const Double2& pixel) {
  const double x = pixel.x + 0.5;
  const double y = pixel.y + 0.5;
  if (x < 0 || y < 0 || x > camera.width || y > camera.height) return false;
  if (!camera.crop) return true;
  const auto& [left, top, right, bottom] = camera.crop->box;
  if (!camera.crop->circle) return x >= left && y >= top && x <= right && y <= bottom;
  return std::hypot(x - (left + right) / 2, y - (top + bottom) / 2) <=
         std::min(right - left, bottom - top) / 2;
}

CameraModel::CameraModel(const Camera& camera, std::optional<double> ground)
    : geometry_{.lens = lens_of(camera),
                .axes = axes_of(camera.rotation),
                .size = {1.0 * camera.width, 1.0 * camera.height}} {
  if (const auto& mosaic = camera.mosaic) {
    geometry_.mosaic = {
        kernels::direction_at(radians(mosaic->plane_yaw), radians(mosaic->plane_pitch)),
        {mosaic->offset[0], mosaic->offset[1], mosaic->offset[2]}};
  }
  if (!ground || length(camera_position(camera)) == 0) return;
  displacement_ = camera_position(camera) * (1 / *ground);
  const auto sheared = [&](const Double3& axis) {
    return axis - Double3{0, dot(axis, displacement_), 0};
  };
  geometry_.ground = {sheared(axes().x), sheared(axes().y), sheared(axes().z)};
}

double CameraModel::magnification_toward(const Double3& direction) const {
  const double distance = length(direction - displacement_ * std::max(direction.y, 0.0));
  return (1 - displacement_.y) / (distance * distance * distance);
}

double CameraModel::pixels_per_radian() const {
  constexpr double angle = 1e-5;
  return lens().focal.x * radial_scale(lens(), 0.0) * radius_at(lens().model, angle, lens().shape) /
         angle;
}

std::optional<Double2> CameraModel::pixel_of(const Double3& direction) const {
  return geometry_.pixel_of(direction);
}

std::optional<Double3> CameraModel::direction_of(const Double2& pixel) const {
  const auto local = unproject(lens(), pixel);
  if (!local) return std::nullopt;
  const Double3 ray = axes().to_world(*local);
  if (is_displaced() && ray.y > 0)
    return normalised(ray + displacement_ * (ray.y / (1 - displacement_.y)));
  const auto& mosaic = geometry_.mosaic;
  if (!mosaic) return ray;
  const double distance = (1 - dot(mosaic->camera, mosaic->normal)) / dot(ray, mosaic->normal);
  if (!(distance > 0 && distance < 1e9)) return std::nullopt;
  return normalised(mosaic->camera + ray * distance);
}

}  // namespace seamline

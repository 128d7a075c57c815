#include "core/rig/formats/hugin_lens.h"

#include <algorithm>
#include <utility>

#include "core/rig/camera_model.h"
#include "core/rig/least_squares.h"
#include "core/rig/rig_rules.h"
#include "seamline/error.h"

namespace seamline::formats {
namespace {

using kernels::LensModel;

struct Sample {
  Double3 ray;
  Double2 pixel;
};

/// A grid over the part of the picture that is used.
std::vector<Sample> sample(const Camera& camera) {
  constexpr int steps = 32;
  const CameraModel model(camera);
  std::vector<Sample> samples;
  for (int row = 0; row <= steps; ++row) {
    for (int column = 0; column <= steps; ++column) {
      const Double2 pixel{(camera.width - 1.0) * column / steps,
                          (camera.height - 1.0) * row / steps};
      if (!is_inside_crop(camera, pixel)) continue;
      if (const auto ray = unproject(model.lens(), pixel)) samples.push_back({*ray, pixel});
    }
  }
  return samples;
}

/// The k of radius = k0 r + k1 r^2 + k2 r^3 + k3 r^4, in pixels, that fit the samples best, where r
/// is on the model's plane. Those from `terms` on are 0.
std::array<double, 4> fit_radius(const std::vector<Sample>& samples, LensModel model,
                                 const Point& centre, int terms) {
  LeastSquares<4> fit;
  for (const auto& [ray, pixel] : samples) {
    const Double2 point = to_plane(model, ray).value_or(Double2{0, 0});
    const double r = std::hypot(point.x, point.y);
    fit.add({r, r * r, r * r * r, r * r * r * r},
            std::hypot(pixel.x - centre.x, pixel.y - centre.y));
  }
  return fit.solve(terms);
}

/// The lens whose a, b and c draw that polynomial. They leave the radius of half the shorter side
/// in place, which settles the focal length.
std::optional<Lens> lens_with_radius(const std::array<double, 4>& k, const Camera& camera,
                                     const LensType& type) {
  const double fixed = std::min(camera.width, camera.height) / 2.0;
  const auto radius = [&](double r) { return r * (k[0] + r * (k[1] + r * (k[2] + r * k[3]))); };
  if (!(k[0] > 0)) return std::nullopt;
  double low = 0;
  double high = fixed / k[0] / 100;
  for (int step = 0; radius(high) < fixed; ++step) {
    if (step == 1000) return std::nullopt;
    low = std::exchange(high, high * 1.01);
  }
  for (int step = 0; step < 60; ++step)
    (radius((low + high) / 2) < fixed ? low : high) = (low + high) / 2;
  const auto term = [&](int i) { return k[i] * std::pow(high, i + 1) / fixed; };
  return Lens{.model = type.model,
              .focal = {fixed / high, fixed / high},
              .centre = camera.lens.centre,
              .ptlens = {term(3), term(2), term(1)}};
}

/// None if Hugin has no field of view for the lens.
std::optional<HuginLens> judge(const LensType& type, const Lens& lens, Camera camera,
                               const std::vector<Sample>& samples) {
  camera.lens = lens;
  const LensModel model = lens_model_named(lens.model);
  HuginLens result{&type, lens,
                   kernels::degrees(2 * angle_at(model, camera.width / 2.0 / lens.focal.x))};
  try {
    lens_with_fov(lens.model, result.fov, camera.width, camera.height);
    check_camera(camera);
  } catch (const Error&) {
    return std::nullopt;
  }
  const CameraModel fitted(camera);
  for (const auto& [ray, pixel] : samples) {
    const auto found = project(fitted.lens(), ray);
    result.error = std::max(result.error,
                            found ? std::hypot(found->x - pixel.x, found->y - pixel.y) : INFINITY);
  }
  return result;
}

/// The lenses of a type that are worth a try, the plainest first.
std::vector<Lens> candidates(const LensType& type, const Camera& camera,
                             const std::vector<Sample>& samples) {
  const Lens& own = camera.lens;
  std::vector<Lens> lenses;
  if (own.model == type.model) {
    lenses.push_back({own.model, {own.focal.x, own.focal.x}, own.centre, own.ptlens, 0, own.shear});
  }
  for (int terms = 1; terms <= 4; ++terms) {
    const auto k = fit_radius(samples, lens_model_named(type.model), own.centre, terms);
    if (const auto lens = lens_with_radius(k, camera, type)) lenses.push_back(*lens);
  }
  return lenses;
}

}  // namespace

HuginLens nearest_hugin_lens(const Camera& camera) {
  constexpr double exact = 1e-4;
  const std::vector<Sample> samples = sample(camera);
  // The camera's own model goes first.
  std::vector<const LensType*> types;
  for (const LensType& type : lens_types) {
    // In Hugin the type decides the shape of the crop.
    if (camera.crop ? type.crops_to_circle != camera.crop->circle : type.number == 2) continue;
    types.insert(type.model == camera.lens.model ? types.begin() : types.end(), &type);
  }
  std::optional<HuginLens> best;
  for (const LensType* type : types) {
    for (const Lens& lens : candidates(*type, camera, samples)) {
      const auto found = judge(*type, lens, camera, samples);
      if (found && found->error < exact) return *found;
      // A stranger lens must earn its place.
      if (found && (!best || found->error < 0.9 * best->error)) best = found;
    }
  }
  if (!best) refuse_rig("Hugin has no lens like this " + camera.lens.model + " one");
  return *best;
}

}  // namespace seamline::formats

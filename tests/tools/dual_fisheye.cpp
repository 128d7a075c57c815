#include "tests/tools/dual_fisheye.h"

#include <algorithm>
#include <sstream>
#include <tuple>

namespace seamline::test::fisheye {
namespace {

using kernels::pi;
using kernels::radians;

constexpr double far_away = 1e6;

double radius_of(double angle, double k) {
  return k == 0 ? angle : (k > 0 ? std::tan(k * angle) : std::sin(k * angle)) / k;
}

double angle_of(double radius, double k) {
  if (k == 0) return radius;
  return (k > 0 ? std::atan(k * radius) : std::asin(std::max(k * radius, -1.0))) / k;
}

double focal_of(const DualFisheye& camera, const Fisheye& lens) {
  return lens.radius / radius_of(radians(camera.fov / 2), camera.curve);
}

/// The grey that arrives at a lens along a ray.
double seen(const DualFisheye& camera, const Fisheye& lens, const GreyPicture& scene,
            const Double3& ray) {
  const Double3 start = lens.axes.z * (camera.baseline / 2);
  if (camera.has_hand) {
    constexpr double hand_radius = 0.05;
    const Double3 axis = camera.lenses[0].axes.z;
    const Double3 hand = normalised(Double3{0, 1, 0} - axis * axis.y) * 0.15 - start;
    const double along = dot(hand, ray);
    const double depth = hand_radius * hand_radius - dot(hand, hand) + along * along;
    if (along > 0 && depth > 0) {
      const Double3 skin = ray * (along - std::sqrt(depth)) - hand;
      return 130 + 90 * clouds(150 * skin.x, 150 * skin.z, 7);
    }
  }
  return scene.grey_towards(camera.room ? wall_point(start, ray, *camera.room) : ray);
}

/// Before noise. `rim` is the pixel's distance from the middle of the circle, in radii.
double exposed(const DualFisheye& camera, const Fisheye& lens, const GreyPicture& scene,
               double focal, const Double2& pixel, double rim) {
  if (rim > 1.09) return camera.corner_grey;
  const Double2 off = pixel - lens.centre;
  const double radius = std::sqrt(off.x * off.x + off.y * off.y) + 1e-9;
  // The barrel mirrors what lies just inside the rim.
  const double angle = angle_of(radius * (rim > 1.04 ? 1.9 / rim - 1 : 1) / focal, camera.curve);
  const Double2 aside = off * (std::sin(angle) / radius);
  const double light = lens.gain * seen(camera, lens, scene,
                                        lens.axes.to_world({aside.x, aside.y, std::cos(angle)}));
  const double shown =
      std::clamp(0.5 + (1 - rim) / (camera.rim_softness + 1 / lens.radius), 0.0, 1.0);
  const double fourth = rim * rim * rim * rim;
  const double falloff = 1 - (1 - camera.rim_light) * std::min(fourth * fourth, 1.0);
  const auto ring = [&](double at, double width) {
    return std::max(0.0, 1 - std::abs(rim - at) / width);
  };
  return std::lerp(camera.corner_grey, light * falloff, shown) +
         camera.reflection * (light * ring(1.065, 0.02) + 100 * ring(0.995, 0.012));
}

Axes within(const Axes& outer, const Axes& inner) {
  return {outer.to_world(inner.x), outer.to_world(inner.y), outer.to_world(inner.z)};
}

}  // namespace

std::optional<Double2> DualFisheye::pixel_of(int index, const Double3& point) const {
  const Fisheye& lens = lenses[index];
  const Double3 ray = lens.axes.to_local(point) - Double3{0, 0, baseline / 2};
  const double aside = std::hypot(ray.x, ray.y);
  const double angle = std::atan2(aside, ray.z);
  const Double2 pixel = lens.centre + Double2{ray.x, ray.y} *
                                          (focal_of(*this, lens) * radius_of(angle, curve) / aside);
  const auto [left, top, right, bottom] = lens.area;
  if (angle > radians(fov / 2) || pixel.x < left || pixel.y < top || pixel.x > right - 1 ||
      pixel.y > bottom - 1) {
    return std::nullopt;
  }
  return pixel;
}

Double3 DualFisheye::scene_point(const Double3& direction) const {
  return room ? wall_point({0, 0, 0}, direction, *room) : direction * far_away;
}

std::vector<GreyPicture> DualFisheye::film(const GreyPicture& scene, unsigned seed) const {
  std::vector<GreyPicture> frames(lenses[1].input + 1,
                                  {width, height, std::string(width * height, 0)});
  for (const Fisheye& lens : lenses) {
    const double focal = focal_of(*this, lens);
    const auto [left, top, right, bottom] = lens.area;
    seed += 2;
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        const Double2 off = Double2{1.0 * x, 1.0 * y} - lens.rim_centre;
        const double rim = std::sqrt(off.x * off.x + off.y * off.y) / lens.radius;
        double grey = exposed(*this, lens, scene, focal, {1.0 * x, 1.0 * y}, rim);
        if (has_logo && rim > 1.05 && x < left + lens.radius / 2 && y > bottom - lens.radius / 6) {
          grey = blocks((x - left) / 5.0, (y - top) / 7.0, 1) > 0.5 ? 240 : 10;
        }
        const double unit_noise = (hashed(x, y, seed) + hashed(x, y, seed + 1) - 1) * std::sqrt(6);
        frames[lens.input].pixels[y * width + x] =
            to_byte(grey + unit_noise * (rim > 1 ? corner_noise : noise));
      }
    }
  }
  return frames;
}

std::string DualFisheye::description() const {
  std::ostringstream text;
  text.precision(3);
  text << lenses[1].input + 1 << " of " << width << "x" << height << ", " << fov
       << " degrees, radius " << lenses[0].radius << ", curve " << curve << ", rim " << rim_light
       << " over " << rim_softness << ", corners " << corner_grey << ", noise " << noise
       << (has_hand ? ", hand" : "");
  return text.str();
}

DualFisheye random_dual_fisheye(std::mt19937& random) {
  // The standard's distributions differ between libraries.
  const auto between = [&](double low, double high) {
    return std::lerp(low, high, static_cast<double>(random()) / 4294967296.0);
  };
  const auto one_of = [&](const std::vector<double>& values) {
    return values[random() % values.size()];
  };
  DualFisheye camera{.fov = between(185, 220),
                     .curve = one_of({0, 0, -0.5, 0.5, between(-0.55, 0.4)}),
                     .rim_light = between(0.35, 1),
                     .rim_softness = between(0, 0.04),
                     .corner_grey = one_of({0, 4, 20, between(30, 160), 250}),
                     .corner_noise = between(0, 10),
                     .noise = between(0.5, 5),
                     .reflection = one_of({0, between(0.1, 0.4)}),
                     .has_logo = random() % 4 == 0,
                     .baseline = between(0.02, 0.05),
                     .has_hand = random() % 2 == 0};
  // Small for speed: a real camera's circles have 620 pixels or more.
  const int side = 2 * static_cast<int>(between(320, 480));
  const double radius =
      side / 2.0 * one_of({between(0.88, 1), 1, between(1, 1.06), between(1, 1.1)});
  enum Layout { side_by_side, over_under, two_files };
  const Layout layout = std::array{side_by_side, side_by_side, over_under, two_files}[random() % 4];
  const int spare = layout == two_files && random() % 2 == 0 ? 2 * (side / 6) : 0;
  camera.width = side * (layout == side_by_side ? 2 : 1) + spare;
  camera.height = side * (layout == over_under ? 2 : 1);

  const Axes pose = kernels::turned(between(-pi, pi), between(-0.4, 0.4), 0);
  for (const int i : {0, 1}) {
    const int left = layout == side_by_side ? i * side : 0;
    const int top = layout == over_under ? i * side : 0;
    const auto within_share = [&](double share) {
      return Double2{between(-share, share), between(-share, share)} * radius;
    };
    const Double2 centre =
        Double2{left + (side + spare - 1) / 2.0, top + (side - 1) / 2.0} + within_share(0.02);
    const double askew = radians(i * 1.5);
    camera.lenses[i] = {
        .input = layout == two_files ? i : 0,
        .area = {left, top, left + side + spare, top + side},
        .centre = centre,
        .rim_centre = centre + within_share(0.004),
        .radius = radius * between(0.996, 1.004),
        .axes = within(pose, std::apply(kernels::turned,
                                        std::array{i * pi + between(-askew, askew),
                                                   between(-askew, askew), between(-pi, pi)})),
        .gain = between(0.7, 1.2)};
  }
  return camera;
}

DualFisheye touching_dual_fisheye(const Axes& pose) {
  constexpr int side = 640;
  const auto lens = [&](int i, const Double2& off, const Axes& axes, double gain) {
    const Double2 centre = Double2{(i + 0.5) * side, side / 2.0} + off;
    return Fisheye{
        0,   {i * side, 0, (i + 1) * side, side}, centre, centre, 0.515 * side, within(pose, axes),
        gain};
  };
  return {
      .lenses = {lens(0, {-1, 3}, kernels::turned(0, 0, 0), 1.15),
                 lens(1, {4, -2}, kernels::turned(radians(180.5), radians(3), radians(1)), 0.75)},
      .width = 2 * side,
      .height = side,
      .fov = 198,
      .curve = -0.2,
      .rim_light = 0.4,
      .rim_softness = 0.04,
      .corner_grey = 22,
      .corner_noise = 8,
      .noise = 3,
      .reflection = 0.3,
      .baseline = 0.05,
      .has_hand = true};
}

}  // namespace seamline::test::fisheye

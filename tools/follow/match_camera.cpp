#include "tools/follow/match_camera.h"

#include <algorithm>
#include <random>

#include "core/rig/field.h"
#include "core/rig/pose.h"
#include "kernels/test_scene/scene.h"

namespace seamline::match {
namespace {

using kernels::scenery::noise;

constexpr int node_step = 16;  ///< Pixels between the places at which light and sway are exact.
constexpr int noise_period = 1 << 16;
constexpr double ball_radius = 0.11;

/// BT.709, less black and grey.
Double3 yuv_of(const Double3& rgb) {
  const double luma = dot(rgb, {0.2126, 0.7152, 0.0722});
  return {219 * luma, 224 * (rgb.z - luma) / 1.8556, 224 * (rgb.x - luma) / 1.5748};
}
constexpr std::array<float, 3> zero_levels{16, 128, 128};

bool is_on_line(double x, double y) {
  const auto on_box = [&](double depth, double half_width) {
    return std::abs(std::max(half_pitch.x - depth - x, y - half_width)) < 0.06;
  };
  const double outside = std::max(x - half_pitch.x, y - half_pitch.y);
  return outside < 0.06 && (outside > -0.06 || x < 0.06 || on_box(16.5, 20.16) ||
                            on_box(5.5, 9.16) || std::abs(std::sqrt(x * x + y * y) - 9.15) < 0.06);
}

Double2 ground_at(const Mast& mast, const Double3& ray) {
  return mast.place + Double2{ray.x, ray.z} * (mast.height / std::max(ray.y, mast.height / 140));
}

/// Grass, then trees and houses from 140 m on, and the sky.
Double3 scenery_at(const Mast& mast, const Double3& ray) {
  if (ray.y > mast.height / 140) {
    const auto [x, y] = ground_at(mast, ray);
    if (is_on_line(std::abs(x), std::abs(y))) return {0.88, 0.88, 0.85};
    const double stripe = static_cast<int>((x + 525) / 5.25) % 2 == 0 ? 0.95 : 1.05;
    return Double3{0.27, 0.47, 0.2} *
           (stripe + 0.15 * noise(x / 3, y / 3) + 0.5 * ray.y * noise(6 * x, 6 * y));
  }
  const double along = 140 * std::atan2(ray.x, ray.z);
  const double up = mast.height - 140 * ray.y;
  if (up > 11 + 10 * noise(along / 14, 0) + 3 * noise(along / 2, up / 2))
    return Double3{0.62, 0.74, 0.88} * (1 + 0.2 * noise(along / 40, up / 9));
  const bool is_house = up < 7 && noise(along / 12, 7) > 0.15;
  return (is_house ? Double3{0.66, 0.52, 0.44} : Double3{0.17, 0.28, 0.15}) *
         (1 + 0.9 * noise(along / 1.5, up / 1.5));
}

/// The share of the light that the clouds leave.
double sunshine_at(const Double2& place, double seconds) {
  const float cloud = noise((place.x + 6 * seconds) / 45, (place.y + 2 * seconds) / 45);
  return 1 - 0.3 * kernels::smoothstep(4 * cloud + 0.3F);
}

/// A row of pixels from this place on, bilinear.
void read_between_pixels(const Plane& plane, kernels::Float2 at, int count, std::uint8_t* out) {
  at = {kernels::clamped(at.x, 0.0F, std::max(plane.width - count - 0.01F, 0.0F)),
        kernels::clamped(at.y, 0.0F, plane.height - 1.01F)};
  const std::uint8_t* first = plane.row(static_cast<int>(at.y)) + static_cast<int>(at.x);
  const std::uint8_t* second = first + plane.stride;
  const int s = static_cast<int>(at.x * 16) % 16;
  const int t = static_cast<int>(at.y * 16) % 16;
  for (int i = 0; i < count; ++i) {
    out[i] = static_cast<std::uint16_t>((first[i] * (16 - s) + first[i + 1] * s) * (16 - t) +
                                        (second[i] * (16 - s) + second[i + 1] * s) * t + 128) >>
             8;
  }
}

}  // namespace

Rig rig_on(const Mast& mast, int width) {
  Rig rig{.output = {"cylindrical", 2 * width, width * 9 / 16, 180}};
  for (const int input : {0, 1}) {
    rig.cameras.push_back({.input = input,
                           .width = width,
                           .height = width * 9 / 16,
                           .lens = lens_with_fov("equidistant", 120, width, width * 9 / 16),
                           .rotation = {input == 0 ? -45.0 : 45.0, -16, 0}});
  }
  for (const auto& [x, y] : {Double2{-1, -1}, {-1, 1}, {1, 1}, {1, -1}})
    rig.field.push_back(bearing_of(mast.ray_to({x * half_pitch.x, y * half_pitch.y, 0})));
  return rig;
}

MatchCamera::MatchCamera(const Camera& camera, const Mast& mast)
    : model_(camera),
      mast_(mast),
      still_(frame_format(PixelFormat::i420, camera.width, camera.height), Backend::cpu),
      frame_(still_.view().format, Backend::cpu),
      node_columns_(camera.width / node_step + 1),
      noise_(noise_period + camera.width) {
  for (int y = 0; y < camera.height + node_step; y += node_step) {
    for (int x = 0; x < node_columns_; ++x)
      node_rays_.push_back(model_.direction_of({(x + 0.5) * node_step, 1.0 * y}));
  }
  nodes_.resize(node_rays_.size());
  // Nearly normal, with a deviation of 2 levels.
  std::minstd_rand random(camera.input + 1);
  for (float& value : noise_) {
    for (int i = 0; i < 3; ++i) value += static_cast<float>(random() % 1001) / 250 - 2;
  }
  trace_ground();
}

/// Four rays for each pixel, interpolated across each 2x2 block.
void MatchCamera::trace_ground() {
  const Frame& still = still_.view();
  for (int y = 0; y < still.format.height; y += 2) {
    for (int x = 0; x < still.format.width; x += 2) {
      const Double3 ray = model_.direction_of({1.0 * x, 1.0 * y}).value_or(Double3{0, 1, 0});
      const Double3 across = model_.direction_of({x + 1.0, 1.0 * y}).value_or(ray) - ray;
      const Double3 down = model_.direction_of({1.0 * x, y + 1.0}).value_or(ray) - ray;
      Double3 block{};
      for (const auto& [i, j] : {std::pair(0, 0), {1, 0}, {0, 1}, {1, 1}}) {
        Double3 sum{};
        for (const auto& [s, t] : {Double2{-1, -3}, {3, -1}, {1, 3}, {-3, 1}})
          sum = sum + scenery_at(mast_, ray + across * (i + s / 8) + down * (j + t / 8));
        still.planes[0].row(y + j)[x + i] = std::lround(zero_levels[0] + yuv_of(sum * 0.25).x);
        block = block + yuv_of(sum * (1.0 / 16));
      }
      still.planes[1].row(y / 2)[x / 2] = std::lround(zero_levels[1] + block.y);
      still.planes[2].row(y / 2)[x / 2] = std::lround(zero_levels[2] + block.z);
    }
  }
}

void MatchCamera::light_plane(int plane, int frame, bool sways) {
  const Plane& from = still_.view().planes[plane];
  const int shrink = plane == 0 ? 1 : 2;
  const int span = node_step / shrink;
  const float zero = zero_levels[plane];
  const int width = from.width;
  std::minstd_rand random(3 * frame + plane + 1);
  std::vector<float> lights(width + node_step);
  std::vector<std::uint8_t> shifted(width);
  for (int y = 0; y < from.height; ++y) {
    const float lower = static_cast<float>(y % span) / span;
    const Node* above = &nodes_[y / span * node_columns_];
    for (int x = 0; x < width; x += span, ++above) {
      const Node& below = above[node_columns_];
      std::fill_n(&lights[x], node_step, above->light + (below.light - above->light) * lower);
      if (!sways) continue;
      const auto shift = (above->shift + (below.shift - above->shift) * lower) * (1.0F / shrink);
      read_between_pixels(from, {x + shift.x, y + shift.y}, std::min(span, width - x), &shifted[x]);
    }
    const std::uint8_t* in = sways ? shifted.data() : from.row(y);
    const float* light = lights.data();
    const float* grain = &noise_[random() % noise_period];
    std::uint8_t* out = frame_.view().planes[plane].row(y);
    for (int x = 0; x < width; ++x) {
      out[x] = static_cast<std::uint8_t>(
          kernels::clamped((in[x] - zero) * light[x] + zero + grain[x] + 0.5F, 0.0F, 255.0F));
    }
  }
}

std::optional<Double2> MatchCamera::pixel_of(const Double3& point) const {
  return model_.pixel_of(pose_.to_local(normalised(mast_.ray_to(point))));
}

void MatchCamera::paint(const Double3& from, const Double3& to, double radius,
                        const Double3& colour, double opacity) {
  const auto start = pixel_of(from);
  const auto end = pixel_of(to);
  if (!start || !end || std::abs(start->x - end->x) > frame_.view().format.width / 2.0) return;
  const Double3 yuv = yuv_of(colour * (light_ * sunshine_at({from.x, from.y}, seconds_)));
  const std::array levels{yuv.x, yuv.y, yuv.z};
  for (int p = 0; p < 3; ++p) {
    const Plane& plane = frame_.view().planes[p];
    const double scale = p == 0 ? 1 : 0.5;
    const Double2 a = (*start + Double2{0.5, 0.5}) * scale;
    const Double2 way = (*end - *start) * scale;
    const double r = radius / length(mast_.ray_to(from)) * model_.pixels_per_radian() * scale;
    const auto range = [&](double at, double along, double size) {
      return std::pair<int, int>(std::clamp(at + std::min(along, 0.0) - r - 1, 0.0, size),
                                 std::clamp(at + std::max(along, 0.0) + r + 2, 0.0, size));
    };
    const auto [left, right] = range(a.x, way.x, plane.width);
    const auto [top, bottom] = range(a.y, way.y, plane.height);
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        Double2 off = Double2{x + 0.5, y + 0.5} - a;
        off = off - way * std::clamp((off.x * way.x + off.y * way.y) /
                                         (way.x * way.x + way.y * way.y + 1e-9),
                                     0.0, 1.0);
        const double cover = std::clamp(r + 0.5 - std::sqrt(off.x * off.x + off.y * off.y), 0.0,
                                        std::min(2 * r, 1.0));
        std::uint8_t& pixel = plane.row(y)[x];
        pixel = std::lround(pixel + (zero_levels[p] + levels[p] - pixel) * cover * opacity);
      }
    }
  }
}

void MatchCamera::paint_person(const Person& person, const Double2& velocity, double phase) {
  // The away team's shirts and socks are as white as the ball.
  constexpr std::array<Double3, 4> shirts{
      {{0.75, 0.12, 0.12}, {0.92, 0.92, 0.92}, {0.9, 0.8, 0.1}, {0.2, 0.25, 0.45}}};
  constexpr Double3 skin{0.72, 0.54, 0.42};
  const Double3& shirt = shirts[static_cast<int>(person.kit)];
  const Double2 stride =
      velocity * (std::sin(phase) * 0.5 / std::max(std::hypot(velocity.x, velocity.y), 4.0));
  const auto at = [&](double aside, double swing, double up) {
    return Double3{person.place.x + aside + stride.x * swing, person.place.y + stride.y * swing,
                   up};
  };
  paint(at(0, 0, 0), at(1.1, 0, 0), 0.06, {}, 0.35);
  for (const double side : {-1.0, 1.0}) {
    paint(at(0.1 * side, 0, 0.85), at(0.1 * side, 0.6 * side, 0.45), 0.075, skin);
    paint(at(0.1 * side, 0.6 * side, 0.45), at(0.1 * side, side, 0.06), 0.06, shirt);
    paint(at(0.22 * side, 0, 1.4), at(0.27 * side, -0.6 * side, 0.95), 0.045, skin);
  }
  paint(at(0, 0, 0.82), at(0, 0, 0.95), 0.18, {0.1, 0.1, 0.14});
  paint(at(0, 0, 1.12), at(0, 0, 1.35), 0.19, shirt);
  paint(at(0, 0, 1.66), at(0, 0, 1.69), 0.105, skin * 0.8);
}

ConstFrame MatchCamera::render(const Match& match, int frame, const Weather& weather) {
  seconds_ = 1.0 * frame / frame_rate;
  light_ = weather.light;
  pose_ =
      axes_of({0.6 * weather.sway * std::sin(3.1 * seconds_), weather.sway * std::sin(5 * seconds_),
               0.7 * weather.sway * std::sin(4.3 * seconds_)});
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const Double3 own = node_rays_[i].value_or(model_.axes().z);
    const Double3 ray = pose_.to_world(own);
    const double below_sky = std::clamp(1 + 15 * ray.y, 0.0, 1.0);
    nodes_[i] = {static_cast<float>(
        light_ * std::lerp(1, sunshine_at(ground_at(mast_, ray), seconds_), below_sky))};
    if (weather.sway == 0) continue;
    nodes_[i].shift = to_float(model_.pixel_of(ray).value_or(Double2{}) -
                               model_.pixel_of(own).value_or(Double2{}));
  }
  for (int plane = 0; plane < 3; ++plane) light_plane(plane, frame, weather.sway != 0);

  const Moment& now = match[frame];
  const Moment& before = match[std::max(frame - 1, 0)];
  const int people = static_cast<int>(now.people.size());
  std::vector<std::pair<double, int>> order;
  for (int i = 0; i < people + std::ssize(now.balls); ++i) {
    const Double3 at = i < people ? Double3{now.people[i].place.x, now.people[i].place.y, 0}
                                  : now.balls[i - people];
    order.emplace_back(-length(mast_.ray_to({at.x, at.y, 0})), i);
  }
  std::ranges::sort(order);
  for (const auto& [nearness, i] : order) {
    if (i < people) {
      const Double2 velocity = (now.people[i].place - before.people[i].place) * frame_rate;
      paint_person(now.people[i], velocity, 9 * seconds_ + i);
      continue;
    }
    // The shutter is open for a tenth of a frame, which smears a fast ball.
    Double3 ball = now.balls[i - people];
    Double3 smear = (before.balls[i - people] - ball) * 0.1;
    if (length(smear) > 0.2) smear = {};
    ball.z = std::max(ball.z, ball_radius);
    paint(ball, ball + smear, ball_radius, {0.9, 0.9, 0.88}, 1 / (1 + 3 * length(smear)));
  }
  return frame_.view();
}

}  // namespace seamline::match

// The lenses are known, so each pixel is turned into a ray once, and a miss is measured between
// rays, with weights that turn it back into pixels. Misses on the ground would be least for a rig
// that had shrunk to nothing.
#include "tools/calibrate/ground_poses.h"

#include <ceres/ceres.h>
#include <ceres/rotation.h>

#include <algorithm>
#include <complex>

#include "core/rig/ground.h"
#include "core/rig/pose.h"
#include "tools/calibrate/matches.h"

namespace seamline::calibration {
namespace {

/// Standard deviations, in working pixels. Neighbouring patches share pixels, and the faults of
/// their lens, so each counts for less than it is precise.
constexpr double click_deviation = 2;
constexpr double match_deviation = 0.7;

/// A turn about the world's axes, and then a position.
using PoseTerms = std::array<double, 6>;

template <class T>
using Triple = std::array<T, 3>;

template <class T>
Triple<T> rotated(const T* turn, double sign, const Triple<T>& vector) {
  const Triple<T> signed_turn{turn[0] * sign, turn[1] * sign, turn[2] * sign};
  Triple<T> result;
  ceres::AngleAxisRotatePoint(signed_turn.data(), vector.data(), result.data());
  return result;
}

/// A ray that should meet a place. It and its weights are in the world's axes, before the turn.
struct RayMiss {
  RayMiss(const Camera& camera, const Double3& own_ray, const RayWeights& own, double deviation) {
    const kernels::Axes axes = axes_of(camera.rotation);
    ray = axes.to_world(own_ray);
    weights = {axes.to_world(own[0]) * (1 / deviation), axes.to_world(own[1]) * (1 / deviation)};
  }

  template <class T>
  bool operator()(const T* pose, const T& right, const T& forward, T* miss) const {
    const auto [x, y, z] = rotated<T>(pose, -1, {right - pose[3], -pose[4], forward - pose[5]});
    // Stereographic about the ray, so that a place behind the camera is no fit.
    const T scale =
        2.0 / (sqrt(x * x + y * y + z * z) * (1 + 1e-9) + x * ray.x + y * ray.y + z * ray.z);
    for (int i = 0; i < 2; ++i)
      miss[i] = (x * weights[i].x + y * weights[i].y + z * weights[i].z) * scale;
    return true;
  }

  Double3 ray{};
  RayWeights weights{};
};

struct PointCost {
  RayMiss seen;
  Point place;

  template <class T>
  bool operator()(const T* pose, T* miss) const {
    return seen(pose, T(place.x), T(place.y), miss);
  }
};

struct MatchCost {
  Double3 first_ray;
  RayMiss second;

  template <class T>
  bool operator()(const T* from, const T* to, T* miss) const {
    const auto [x, y, z] = rotated<T>(from, 1, {T(first_ray.x), T(first_ray.y), T(first_ray.z)});
    const T reach = -from[4] / y;
    return y > 0.0 && second(to, from[3] + x * reach, from[5] + z * reach, miss);
  }
};

/// The lens's derivative at a ray.
RayWeights pixels_about(const StandingCamera& camera, const Double3& ray) {
  constexpr double nudge = 1e-6;
  const Double2 at = camera.pixel_of(ray).value_or(Double2{});
  const auto slope = [&](const Double3& way) {
    return (camera.pixel_of(ray + way * nudge).value_or(at) - at) * (1 / nudge);
  };
  const std::array slopes{slope(unturned.x), slope(unturned.y), slope(unturned.z)};
  return {{{slopes[0].x, slopes[1].x, slopes[2].x}, {slopes[0].y, slopes[1].y, slopes[2].y}}};
}

class PoseProblem {
 public:
  explicit PoseProblem(std::span<Camera> cameras) : cameras_(cameras) {
    for (const Camera& camera : cameras) {
      const Double3 at = camera_position(camera);
      terms_.push_back({0, 0, 0, at.x, at.y, at.z});
      lenses_.emplace_back(camera);
    }
    for (PoseTerms& terms : terms_) problem_.AddParameterBlock(terms.data(), 6);
  }

  void add(int index, const GroundPoint& point, ceres::LossFunction* loss) {
    const Camera& camera = cameras_[index];
    const Double3 ray = lenses_[index].ray_of(point.pixel).value_or(unturned.z);
    const RayMiss seen(camera, ray, pixels_about(lenses_[index], ray),
                       click_deviation / working_scale(camera.width, camera.height));
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<PointCost, 2, 6>(new PointCost{seen, point.place}), loss,
        terms_[index].data());
  }

  void add(const GroundMatch& match, double tolerance) {
    const auto [first, second] = match.cameras;
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<MatchCost, 2, 6, 6>(
            new MatchCost{axes_of(cameras_[first].rotation).to_world(match.rays[0]),
                          {cameras_[second], match.rays[1], match.weights, match_deviation}}),
        new ceres::CauchyLoss(tolerance / match_deviation), terms_[first].data(),
        terms_[second].data());
  }

  void hold(int index) { problem_.SetParameterBlockConstant(terms_[index].data()); }

  void solve() {
    ceres::Solver::Options options;
    options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
    options.logging_type = ceres::SILENT;
    options.function_tolerance = 1e-9;
    options.max_num_iterations = 100;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem_, &summary);
    for (std::size_t i = 0; i < cameras_.size(); ++i) {
      const auto [a, b, c, x, y, z] = terms_[i];
      Camera& camera = cameras_[i];
      camera.rotation = rotation_of(to_world(turned_about({a, b, c}), axes_of(camera.rotation)));
      camera.position = {x, y, z};
    }
  }

 private:
  std::span<Camera> cameras_;
  std::vector<StandingCamera> lenses_;
  std::vector<PoseTerms> terms_;
  ceres::Problem problem_;
};

double rms_miss(const Camera& camera, const std::vector<GroundPoint>& points) {
  const StandingCamera standing(camera);
  double squares = 0;
  for (const GroundPoint& point : points) squares += std::pow(standing.miss_of(point), 2);
  return std::sqrt(squares / static_cast<double>(points.size()));
}

/// With this pitch and roll, the rays draw the points on the ground but for a turn, a scale and a
/// shift, which are one linear fit of complex numbers. None if a ray misses the ground.
std::optional<Camera> placed_with(Camera camera, const Rotation& tilt,
                                  const std::vector<Double3>& rays,
                                  const std::vector<GroundPoint>& points) {
  using Complex = std::complex<double>;
  const kernels::Axes axes = axes_of(tilt);
  double weight = 0;
  double square = 0;
  Complex drawn_sum;
  Complex true_sum;
  Complex product;
  for (std::size_t i = 0; i < rays.size(); ++i) {
    const Double3 ray = axes.to_world(rays[i]);
    if (ray.y < 1e-3) return std::nullopt;
    const Complex drawn(ray.z / ray.y, ray.x / ray.y);
    const Complex place(points[i].place.y, points[i].place.x);
    const double own = ray.y * ray.y;  // A far point moves the most.
    weight += own;
    square += own * std::norm(drawn);
    drawn_sum += own * drawn;
    true_sum += own * place;
    product += own * place * std::conj(drawn);
  }
  const Complex factor = (product - true_sum * std::conj(drawn_sum) / weight) /
                         (square - std::norm(drawn_sum) / weight);
  if (!(std::abs(factor) > 0 && std::abs(factor) < 1e9)) return std::nullopt;
  const Complex foot = (true_sum - factor * drawn_sum) / weight;
  camera.rotation = {kernels::degrees(std::arg(factor)), tilt.pitch, tilt.roll};
  camera.position = {foot.imag(), -std::abs(factor), foot.real()};
  return camera;
}

/// The best few that differ clearly, of all the ways that a camera may be tilted.
std::vector<PlacedCamera> best_distinct(std::vector<PlacedCamera> placed, double radians_apart,
                                        std::size_t most) {
  std::ranges::stable_sort(placed, {}, &PlacedCamera::miss);
  std::vector<PlacedCamera> kept;
  for (const PlacedCamera& one : placed) {
    const auto is_alike = [&](const PlacedCamera& other) {
      return turn_between(axes_of(one.camera.rotation), axes_of(other.camera.rotation)) <
             radians_apart;
    };
    if (kept.size() < most && std::ranges::none_of(kept, is_alike)) kept.push_back(one);
  }
  return kept;
}

}  // namespace

StandingCamera::StandingCamera(const Camera& camera)
    : model_(camera), position_(camera_position(camera)) {}

std::optional<Point> StandingCamera::place_of(const Double3& ray) const {
  const auto out = place_toward(model_.axes().to_world(ray), -position_.y);
  if (!out) return std::nullopt;
  return Point{position_.x + out->x, position_.z + out->y};
}

double StandingCamera::miss_of(const GroundPoint& point) const {
  const Double3 ray = ray_to(point.place);
  if (const auto pixel = pixel_of(ray))
    return std::hypot(pixel->x - point.pixel.x, pixel->y - point.pixel.y);
  return model_.pixels_per_radian() * angle_between(ray, ray_of(point.pixel).value_or(ray * -1));
}

std::vector<PlacedCamera> place_camera(const Camera& camera,
                                       const std::vector<GroundPoint>& points) {
  const StandingCamera lens(camera);
  std::vector<Double3> rays;
  for (const GroundPoint& point : points) {
    const auto ray = lens.ray_of(point.pixel);
    if (!ray) return {};
    rays.push_back(*ray);
  }
  std::vector<PlacedCamera> starts;
  constexpr int step = 4;
  for (int pitch = -90 + step / 2; pitch < 90; pitch += step) {
    for (int roll = -180; roll < 180; roll += step) {
      const auto start = placed_with({}, {0, 1.0 * pitch, 1.0 * roll}, rays, points);
      if (!start) continue;
      const kernels::Axes axes = axes_of(start->rotation);
      double miss = 0;
      for (std::size_t i = 0; i < rays.size(); ++i) {
        const Double3 to_place =
            Double3{points[i].place.x, 0, points[i].place.y} - camera_position(*start);
        miss += 1 - dot(axes.to_world(rays[i]), normalised(to_place));
      }
      starts.push_back({*start, miss});
    }
  }
  std::vector<PlacedCamera> found;
  for (const PlacedCamera& start : best_distinct(starts, kernels::radians(12), 8)) {
    Camera placed = camera;
    placed.rotation = start.camera.rotation;
    placed.position = start.camera.position;
    PoseProblem problem({&placed, 1});
    for (const GroundPoint& point : points) problem.add(0, point, nullptr);
    problem.solve();
    if (camera_position(placed).y < 0) found.push_back({placed, rms_miss(placed, points)});
  }
  return best_distinct(found, kernels::radians(1), 4);
}

void adjust_poses(std::vector<Camera>& cameras, const std::vector<GroundPoint>& points,
                  const std::vector<GroundMatch>& matches, double tolerance,
                  std::optional<int> only) {
  PoseProblem problem(cameras);
  for (const GroundPoint& point : points)
    problem.add(point.camera, point, new ceres::CauchyLoss(4));
  for (const GroundMatch& match : matches) problem.add(match, tolerance);
  for (int i = 0; only && i < std::ssize(cameras); ++i) {
    if (i != *only) problem.hold(i);
  }
  problem.solve();
}

}  // namespace seamline::calibration

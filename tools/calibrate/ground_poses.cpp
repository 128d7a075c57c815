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

/// Changes to a lens, each in standard deviations of a careful calibration: its focal length, its
/// centre, and its distortion, all over and at the rim. A calibration seldom has points there.
constexpr int lens_term_count = 5;
using LensTerms = std::array<double, lens_term_count>;

Lens corrected(const Camera& given, const LensTerms& terms) {
  Lens lens = given.lens;
  const double half = span_of(given) / 2;
  const double rim = half / lens.focal.x;
  lens.focal = {lens.focal.x * (1 + 0.005 * terms[0]), lens.focal.y * (1 + 0.005 * terms[0])};
  lens.centre = {lens.centre.x + 0.004 * half * terms[1], lens.centre.y + 0.004 * half * terms[2]};
  lens.radial[0] += 0.005 * terms[3] / std::pow(rim, 2);
  lens.radial[3] += 0.05 * terms[4] / std::pow(rim, 8);
  return lens;
}

/// The inverse of corrected().
LensTerms terms_between(const Camera& given, const Lens& lens) {
  const Lens& from = given.lens;
  const Lens unit = corrected(given, {1, 1, 1, 1, 1});
  return {(lens.focal.x - from.focal.x) / (unit.focal.x - from.focal.x),
          (lens.centre.x - from.centre.x) / (unit.centre.x - from.centre.x),
          (lens.centre.y - from.centre.y) / (unit.centre.y - from.centre.y),
          (lens.radial[0] - from.radial[0]) / (unit.radial[0] - from.radial[0]),
          (lens.radial[3] - from.radial[3]) / (unit.radial[3] - from.radial[3])};
}

/// A pixel's ray in the world's axes, before the turn, and how it moves with the lens's terms.
struct PixelRay {
  Double3 ray{};
  std::array<Double3, lens_term_count> slopes{};

  template <class T>
  Triple<T> with(const T* lens) const {
    Triple<T> moved{T(ray.x), T(ray.y), T(ray.z)};
    for (int i = 0; i < lens_term_count; ++i) {
      moved = {moved[0] + lens[i] * slopes[i].x, moved[1] + lens[i] * slopes[i].y,
               moved[2] + lens[i] * slopes[i].z};
    }
    return moved;
  }
};

/// A ray that should meet a place.
struct RayMiss {
  PixelRay seen;
  RayWeights weights;  ///< In the same axes, and to standard deviations.

  template <class T>
  bool operator()(const T* pose, const T* lens, const T& right, const T& forward, T* miss) const {
    const auto [x, y, z] = rotated<T>(pose, -1, {right - pose[3], -pose[4], forward - pose[5]});
    const auto [own_x, own_y, own_z] = seen.with(lens);
    // Stereographic about the ray, so that a place behind the camera is no fit.
    const auto [a, b, c] = seen.ray;
    const T scale = 2.0 / (sqrt(x * x + y * y + z * z) * (1 + 1e-9) + x * a + y * b + z * c);
    for (int i = 0; i < 2; ++i) {
      miss[i] = (x * scale - own_x) * weights[i].x + (y * scale - own_y) * weights[i].y +
                (z * scale - own_z) * weights[i].z;
    }
    return true;
  }
};

struct PointCost {
  RayMiss seen;
  Point place;

  template <class T>
  bool operator()(const T* pose, const T* lens, T* miss) const {
    return seen(pose, lens, T(place.x), T(place.y), miss);
  }
};

struct MatchCost {
  PixelRay first;
  RayMiss second;

  template <class T>
  bool operator()(const T* from, const T* first_lens, const T* to, const T* second_lens,
                  T* miss) const {
    const auto [x, y, z] = rotated<T>(from, 1, first.with(first_lens));
    const T reach = -from[4] / y;
    return y > 0.0 && second(to, second_lens, from[3] + x * reach, from[5] + z * reach, miss);
  }
};

/// Holds a lens near to the one that was given.
struct LensCost {
  LensTerms so_far;

  template <class T>
  bool operator()(const T* lens, T* miss) const {
    for (int i = 0; i < lens_term_count; ++i) miss[i] = lens[i] + so_far[i];
    return true;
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
  /// The lenses are held, unless the cameras as they were `given` come too.
  explicit PoseProblem(std::span<Camera> cameras, std::span<const Camera> given = {})
      : cameras_(cameras), given_(given) {
    unknowns_.reserve(cameras.size());
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      const auto [x, y, z] = camera_position(cameras[i]);
      Unknowns& own =
          unknowns_.emplace_back(Unknowns{StandingCamera(cameras[i]), {0, 0, 0, x, y, z}});
      problem_.AddParameterBlock(own.pose.data(), 6);
      problem_.AddParameterBlock(own.lens.data(), lens_term_count);
      given.empty() ? problem_.SetParameterBlockConstant(own.lens.data()) : free_lens(i);
    }
  }

  void add(int index, const GroundPoint& point, ceres::LossFunction* loss) {
    Unknowns& own = unknowns_[index];
    const Double3 ray = own.camera.ray_of(point.pixel).value_or(unturned.z);
    const double deviation =
        click_deviation / working_scale(cameras_[index].width, cameras_[index].height);
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<PointCost, 2, 6, lens_term_count>(new PointCost{
            miss_along(index, ray, pixels_about(own.camera, ray), deviation), point.place}),
        loss, own.pose.data(), own.lens.data());
  }

  void add(const GroundMatch& match, double tolerance) {
    const auto [first, second] = match.cameras;
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<MatchCost, 2, 6, lens_term_count, 6, lens_term_count>(
            new MatchCost{ray_along(first, match.rays[0]),
                          miss_along(second, match.rays[1], match.weights, match_deviation)}),
        new ceres::CauchyLoss(tolerance / match_deviation), unknowns_[first].pose.data(),
        unknowns_[first].lens.data(), unknowns_[second].pose.data(), unknowns_[second].lens.data());
  }

  void hold(int index) { problem_.SetParameterBlockConstant(unknowns_[index].pose.data()); }

  void solve() {
    ceres::Solver::Options options;
    options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
    options.logging_type = ceres::SILENT;
    options.function_tolerance = 1e-9;
    options.max_num_iterations = 100;
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem_, &summary);
    for (std::size_t i = 0; i < cameras_.size(); ++i) {
      const auto [a, b, c, x, y, z] = unknowns_[i].pose;
      Camera& camera = cameras_[i];
      camera.rotation = rotation_of(to_world(turned_about({a, b, c}), axes_of(camera.rotation)));
      camera.position = {x, y, z};
      if (given_.empty()) continue;
      LensTerms terms = terms_between(given_[i], camera.lens);
      for (int k = 0; k < lens_term_count; ++k) terms[k] += unknowns_[i].lens[k];
      camera.lens = corrected(given_[i], terms);
    }
  }

 private:
  static constexpr double lens_nudge = 1e-3;

  struct Unknowns {
    StandingCamera camera;
    PoseTerms pose;
    LensTerms lens{};                    ///< From where it is now.
    std::vector<StandingCamera> nudged;  ///< By each of those, if they are free.
  };

  void free_lens(std::size_t index) {
    const LensTerms so_far = terms_between(given_[index], cameras_[index].lens);
    Camera camera = cameras_[index];
    for (int i = 0; i < lens_term_count; ++i) {
      LensTerms terms = so_far;
      terms[i] += lens_nudge;
      camera.lens = corrected(given_[index], terms);
      unknowns_[index].nudged.emplace_back(camera);
    }
    problem_.AddResidualBlock(
        new ceres::AutoDiffCostFunction<LensCost, lens_term_count, lens_term_count>(
            new LensCost{so_far}),
        nullptr, unknowns_[index].lens.data());
  }

  [[nodiscard]] PixelRay ray_along(int index, const Double3& ray) const {
    const kernels::Axes axes = axes_of(cameras_[index].rotation);
    const auto& [camera, pose, lens, nudged] = unknowns_[index];
    PixelRay found{axes.to_world(ray)};
    const auto pixel = camera.pixel_of(ray);
    for (std::size_t i = 0; pixel && i < nudged.size(); ++i)
      found.slopes[i] =
          axes.to_world(nudged[i].ray_of(*pixel).value_or(ray) - ray) * (1 / lens_nudge);
    return found;
  }

  [[nodiscard]] RayMiss miss_along(int index, const Double3& ray, const RayWeights& weights,
                                   double deviation) const {
    const kernels::Axes axes = axes_of(cameras_[index].rotation);
    return {
        ray_along(index, ray),
        {axes.to_world(weights[0]) * (1 / deviation), axes.to_world(weights[1]) * (1 / deviation)}};
  }

  std::span<Camera> cameras_;
  std::span<const Camera> given_;
  std::vector<Unknowns> unknowns_;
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
                  const std::vector<GroundMatch>& matches, const GroundAdjustment& adjustment) {
  PoseProblem problem(cameras, adjustment.given);
  for (const GroundPoint& point : points)
    problem.add(point.camera, point, new ceres::CauchyLoss(4));
  for (const GroundMatch& match : matches) problem.add(match, adjustment.tolerance);
  for (int i = 0; adjustment.only && i < std::ssize(cameras); ++i) {
    if (i != *adjustment.only) problem.hold(i);
  }
  problem.solve();
}

}  // namespace seamline::calibration

// Finds which way is up: roughly from how the cameras are mounted, then from the vanishing points
// of upright and level edges.
#include "core/rig/pose.h"
#include "tools/calibrate/vanishing_points.h"

namespace seamline::calibration {
namespace {

using kernels::Axes;
using kernels::degrees;
using kernels::radians;

/// Axes whose z is this direction.
Axes axes_about(const Double3& z) { return axes_of(rotation_of({{1, 0, 0}, {0, 1, 0}, z})); }

/// The most pixels of edges that point at one direction within 10 degrees of a guess.
double votes_near(const std::vector<Edge>& edges, const Double3& guess) {
  constexpr int widest = 10;
  const Axes around = axes_about(guess);
  double most = 0;
  for (int y = -widest; y <= widest; ++y) {
    for (int x = -widest; x <= widest; ++x) {
      if (std::hypot(x, y) > widest) continue;
      const Double3 candidate = around.to_world(kernels::direction_at(radians(x), radians(y)));
      most = std::max(most, votes_of(edges, candidate) * dot(candidate, guess));
    }
  }
  return most;
}

/// Points to the brighter side of the scene; the longer, the more so, up to about a half.
Double3 light_of(const Geometry& geometry, const std::vector<Pictures>& pictures) {
  constexpr int steps = 24;
  Double3 rays{};
  Double3 lit{};
  double light = 1;
  double count = 0;
  for (int i = 0; i < std::ssize(pictures); ++i) {
    const cv::Mat& frame = pictures[i].frames[0];
    for (int n = 0; n < steps * steps; ++n) {
      const cv::Point at(n % steps * frame.cols / steps, n / steps * frame.rows / steps);
      const auto ray = geometry[i].direction_of(pictures[i].to_camera(at));
      if (!ray || pictures[i].shown.at<uchar>(at) == 0) continue;
      rays = rays + *ray;
      lit = lit + *ray * frame.at<uchar>(at);
      light += frame.at<uchar>(at);
      ++count;
    }
  }
  return lit * (1 / light) - rays * (1 / std::max(count, 1.0));
}

/// A camera's axes as a player shows its frames, after any rotation tag.
Axes shown_axes(const Camera& camera, const Pictures& pictures) {
  return to_world(axes_of(camera.rotation), axes_of({0, 0, -90.0 * pictures.quarter_turns}));
}

/// Cameras are mounted with their long sides level, or else their short ones.
Double3 up_by_mounting(const std::vector<Axes>& cameras, const Double3& light,
                       const std::vector<Edge>& edges, bool all_round) {
  double length = 1000;
  for (const Edge& edge : edges) length += edge.length;
  const double share = 1.0 / static_cast<double>(cameras.size());
  Double3 best{0, -1, 0};
  double highest = -INFINITY;
  for (const Double3 Axes::* side : {&Axes::x, &Axes::y}) {
    Scatter level;
    for (const Axes& axes : cameras) {
      level.add(axes.*side, 1);
      level.add(axes.z, 0.01);
    }
    const double upright = all_round ? votes_near(edges, level.normal().direction) / length : 0;
    for (const double sign : {1, -1}) {
      const Double3 up = level.normal().direction * sign;
      // Only a rig that sees all round can trust the scene over its pictures' own tops.
      double score = (all_round ? 1 : 0.2) * dot(light, up) + 0.7 * upright;
      for (const Axes& axes : cameras) {
        score -= share * (2 * std::pow(dot(axes.*side, up), 2) +
                          0.5 * std::pow(dot(axes.z, up), 2) + 0.12 * dot(axes.y, up));
      }
      if (score <= highest) continue;
      highest = score;
      best = up;
    }
  }
  return best;
}

/// How rigs are tilted from the plane that their cameras are mounted in.
class Mounting {
 public:
  /// A rig that sees all round has no `ahead`.
  Mounting(const Double3& up, const std::optional<Double3>& ahead) : up_(up) {
    if (!ahead) return;
    const Double3 side = cross(up, *ahead);
    if (length(side) > 0.1) side_ = normalised(side);
  }

  /// The degrees by which the rig looks upwards if this is up; negative if downwards.
  [[nodiscard]] double pitch(const Double3& up) const {
    return side_ ? degrees(std::atan2(dot(up, cross(*side_, up_)), dot(up, up_))) : 0;
  }

  [[nodiscard]] double tilt(const Double3& up) const { return degrees(angle_between(up, up_)); }

  /// From 0 to 1. Many rigs look down from a mast, and few look up or lean aside.
  [[nodiscard]] double likelihood(const Double3& up) const {
    const double lean = side_ ? 90 - degrees(angle_between(up, *side_)) : tilt(up);
    const double upwards = pitch(up);
    return std::exp(-std::pow(lean / 50, 2) - std::pow(upwards / (upwards > 0 ? 45 : 110), 2));
  }

 private:
  Double3 up_;
  std::optional<Double3> side_;
};

/// The sine of the angle by which directions may miss being parallel or square to each other.
constexpr double square_within = 0.09;

/// A direction that may be up, and how well it explains the scene's edges as upright or level.
struct Hypothesis {
  Double3 up;
  bool is_fixed = false;  ///< False for one of many that the same edges allow.
  double score = 0;
  int points_explained = 0;
};

/// Each vanishing point may be upright, or level and square to up.
std::vector<Hypothesis> hypotheses_of(const std::vector<VanishingPoint>& points) {
  std::vector<Hypothesis> all;
  for (const VanishingPoint& point : points) {
    for (const double sign : {1, -1}) all.push_back({point.direction * sign, point.is_sharp});
    const Axes around = axes_about(point.direction);
    for (int angle = 0; angle < 360; angle += 3) {
      all.push_back({around.x * std::cos(radians(angle)) + around.y * std::sin(radians(angle))});
    }
    // A pitch or a floor has no upright edges, but two sets of level ones at right angles.
    for (const VanishingPoint& other : points) {
      if (std::abs(dot(point.direction, other.direction)) > square_within) continue;
      const Double3 up = normalised(cross(point.direction, other.direction));
      all.push_back({up, point.is_sharp && other.is_sharp});
    }
  }
  return all;
}

/// Upright edges count for more than level ones, unless they would tower over the rig.
double votes_as_upright(const VanishingPoint& point, const Double3& up) {
  double all = 0;
  double low = 0;
  for (const Edge& edge : point.edges) {
    all += edge.length;
    low += edge.length * (1 - std::pow(std::max(dot(edge.middle, up), 0.0), 2));
  }
  return point.votes * low / all;
}

bool is_upright(const VanishingPoint& point, const Double3& up) {
  return length(cross(point.direction, up)) < square_within;
}

bool is_level(const VanishingPoint& point, const Double3& up) {
  return std::abs(dot(point.direction, up)) < square_within;
}

/// A rough `up` made exact: by the strongest upright edges, or else by all the level ones.
Double3 exact_up(const std::vector<VanishingPoint>& points, const Double3& up) {
  const auto on_its_side = [&](const Double3& v) { return v * (dot(v, up) < 0 ? -1 : 1); };
  Scatter level;
  for (const VanishingPoint& point : points) {
    if (!point.is_sharp) continue;
    if (is_upright(point, up)) return on_its_side(point.direction);
    if (is_level(point, up)) level.add(point.direction, point.votes * point.votes);
  }
  return on_its_side(level.normal().direction);
}

/// Which way is up, if the edges fix it and no other way explains them nearly as well.
std::optional<Double3> up_by_edges(const std::vector<Edge>& edges, const Mounting& mounting,
                                   const Double3& light) {
  constexpr double level_weight = 0.5;
  const std::vector<VanishingPoint> points = find_vanishing_points(edges);
  std::vector<Hypothesis> all = hypotheses_of(points);
  for (Hypothesis& each : all) {
    for (const VanishingPoint& point : points) {
      const bool upright = is_upright(point, each.up);
      if (!upright && !is_level(point, each.up)) continue;
      each.score += upright ? votes_as_upright(point, each.up) : level_weight * point.votes;
      ++each.points_explained;
    }
    each.score *= mounting.likelihood(each.up);
  }
  const auto best = std::ranges::max_element(
      all, {}, [](const Hypothesis& each) { return each.is_fixed ? each.score : 0; });
  if (best == all.end() || !best->is_fixed) return std::nullopt;

  // To a rig that looks steeply down, level edges seem upright and the rig to look up. So one that
  // seems to look up needs more proof, unless it sees a sky or a ceiling that is brighter.
  const double upwards = mounting.pitch(best->up);
  if (upwards > 22) return std::nullopt;
  const double clear_lead = upwards > 8 && dot(light, best->up) < 0.02 ? 2 : 1.25;
  const bool has_rival = std::ranges::any_of(all, [&](const Hypothesis& other) {
    return angle_between(other.up, best->up) > radians(15) &&
           clear_lead * other.score > best->score;
  });
  if (has_rival || (mounting.tilt(best->up) > 45 && best->points_explained < 2))
    return std::nullopt;
  return exact_up(points, best->up);
}

}  // namespace

bool level(std::vector<Camera>& cameras, const std::vector<Pictures>& pictures) {
  const Geometry geometry(cameras);
  std::vector<Axes> shown;
  Double3 middle{};
  Double3 tagged_tops{};
  for (int i = 0; i < std::ssize(cameras); ++i) {
    shown.push_back(shown_axes(cameras[i], pictures[i]));
    middle = middle + shown[i].z * (1.0 / cameras.size());
    if (pictures[i].quarter_turns != 0) tagged_tops = tagged_tops - shown[i].y;
  }
  constexpr double lopsided = 0.2;
  const bool all_round = dot(middle, middle) < lopsided * lopsided;

  std::vector<std::vector<Edge>> found(cameras.size());
  in_parallel(found.size(), [&](int i) { found[i] = find_edges(geometry[i], pictures[i]); });
  std::vector<Edge> edges;
  for (const auto& own : found) edges.insert(edges.end(), own.begin(), own.end());
  const Double3 light = light_of(geometry, pictures);
  Double3 guess = up_by_mounting(shown, light, edges, all_round);
  // A tag tells up from down better than the light does. It cannot tell more, since the lenses of a
  // dual fisheye may lie on their sides in a frame that is upright.
  if (dot(guess, tagged_tops) < -0.5) guess = guess * -1;
  const std::optional<Double3> upright = up_by_edges(
      edges, {guess, all_round ? std::nullopt : std::optional(normalised(middle))}, light);

  // A ring has no middle, so its camera 0 looks ahead; or, if that looks up, its foot does.
  const Double3 down = upright.value_or(guess) * -1;
  for (const Double3& ahead : {middle, shown[0].z, shown[0].y}) {
    const Double3 right = cross(down, ahead);
    if (dot(right, right) < lopsided * lopsided) continue;
    const Axes world{normalised(right), down, cross(normalised(right), down)};
    for (Camera& camera : cameras) {
      camera.rotation = rotation_of(to_local(world, axes_of(camera.rotation)));
    }
    break;
  }
  return upright.has_value();
}

}  // namespace seamline::calibration

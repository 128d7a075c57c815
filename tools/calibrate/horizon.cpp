// Finds which way is up: roughly from how the cameras are mounted, then from the vanishing points
// of upright and level edges.
#include "core/rig/pose.h"
#include "tools/calibrate/mounting.h"

namespace seamline::calibration {
namespace {

using kernels::Axes;
using kernels::degrees;
using kernels::radians;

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

/// Scored by the edges alone.
std::vector<Hypothesis> scored_hypotheses(const std::vector<VanishingPoint>& points) {
  constexpr double level_weight = 0.5;
  std::vector<Hypothesis> all = hypotheses_of(points);
  for (Hypothesis& each : all) {
    for (const VanishingPoint& point : points) {
      const bool upright = is_upright(point, each.up);
      if (!upright && !is_level(point, each.up)) continue;
      each.score += upright ? votes_as_upright(point, each.up) : level_weight * point.votes;
      ++each.points_explained;
    }
  }
  return all;
}

std::vector<EdgeSupport> supports_of(const std::vector<VanishingPoint>& points,
                                     const std::vector<Edge>& edges) {
  std::vector<EdgeSupport> supports;
  const double length = length_of(edges);
  for (const Hypothesis& each : scored_hypotheses(points)) {
    // One set of parallel edges may as well be level as upright.
    if (each.is_fixed && each.points_explained > 1)
      supports.push_back({each.up, each.score / length});
  }
  return supports;
}

/// Which way is up, if the edges fix it and no other way explains them nearly as well.
std::optional<Double3> up_by_edges(const std::vector<VanishingPoint>& points,
                                   const Mounting& mounting, const Double3& light) {
  std::vector<Hypothesis> all = scored_hypotheses(points);
  for (Hypothesis& each : all) each.score *= mounting.likelihood(each.up);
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
  const std::vector<VanishingPoint> points = find_vanishing_points(edges);
  // A tag tells up from down better than the light does. It cannot tell more, since the lenses of a
  // dual fisheye may lie on their sides in a frame that is upright.
  const auto as_tagged = [&](const Double3& up) {
    return dot(up, tagged_tops) < -0.5 ? up * -1 : up;
  };
  Double3 guess{};
  std::optional<Double3> upright;
  if (all_round && cameras.size() == 2) {
    const Sky sky(geometry, pictures);
    guess = as_tagged(up_of_dual_fisheye(shown, sky, {}));
    upright = up_by_edges(
        points,
        {as_tagged(up_of_dual_fisheye(shown, sky, supports_of(points, edges))), std::nullopt},
        light);
  } else {
    guess = as_tagged(up_by_mounting(shown, light, edges, all_round));
    upright = up_by_edges(
        points, {guess, all_round ? std::nullopt : std::optional(normalised(middle))}, light);
  }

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

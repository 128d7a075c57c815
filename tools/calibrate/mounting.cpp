#include "tools/calibrate/mounting.h"

namespace seamline::calibration {
namespace {

using kernels::Axes;
using kernels::radians;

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

}  // namespace

Axes shown_axes(const Camera& camera, const Pictures& pictures) {
  return to_world(axes_of(camera.rotation), axes_of({0, 0, -90.0 * pictures.quarter_turns}));
}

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

Double3 up_by_mounting(const std::vector<Axes>& cameras, const Double3& light,
                       const std::vector<Edge>& edges, bool all_round) {
  const double length = length_of(edges);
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

Double3 up_of_dual_fisheye(const std::vector<Axes>& cameras, const Sky& sky,
                           const std::vector<EdgeSupport>& by_edges) {
  // In units of the sky's contrast, which is over 0.5 out of doors and seldom over 0.3 indoors.
  constexpr double top_weight = 0.35;
  constexpr double level_axis_weight = 0.3;
  constexpr double edge_weight = 1.5;
  // Hills draw the sky's zenith aside, and some edges agree by chance. So what the scene shows must
  // be clearly better than a side of the camera, and a sky must be clear.
  constexpr double side_bonus = 0.12;
  constexpr double clear_sky = 0.5;
  constexpr double chance_share = 0.08;

  const Double3 axis = normalised(cameras[0].z - cameras[1].z);
  const Double3 tops = (cameras[0].y + cameras[1].y) * -0.5;
  Double3 best = cameras[0].y * -1;
  double highest = -INFINITY;
  const auto consider = [&](const Double3& up, double bonus) {
    const double score = bonus + sky.contrast(up) + top_weight * dot(tops, up) -
                         level_axis_weight * std::pow(dot(axis, up), 2);
    if (score <= highest) return;
    highest = score;
    best = up;
  };
  // Makers mount both sensors square to the body.
  for (const Double3& side : {cameras[0].x, cameras[0].y}) {
    for (const Double3& other :
         {cameras[1].x, cameras[1].y, cameras[1].x * -1, cameras[1].y * -1}) {
      if (angle_between(side, other) > radians(10)) continue;
      for (const double sign : {1, -1}) consider(normalised(side + other) * sign, side_bonus);
    }
  }
  const Double3 zenith = sky.zenith();
  const double contrast = sky.contrast(zenith);
  if (std::isinf(highest) || (contrast > clear_sky && contrast > sky.contrast(best) + side_bonus)) {
    highest = -INFINITY;
    consider(zenith, 0);
  }
  for (const auto& [up, share] : by_edges) {
    if (share > chance_share) consider(up, edge_weight * share);
  }
  return best;
}

}  // namespace seamline::calibration

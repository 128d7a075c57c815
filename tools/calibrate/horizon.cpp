// Finds which way is up: roughly from how the cameras are mounted, then from upright edges.
#include <opencv2/imgproc.hpp>

#include "core/pose.h"
#include "tools/calibrate/pictures.h"

namespace seamline::calibration {
namespace {

using kernels::Axes;
using kernels::radians;

/// Sums directions as a matrix, whose least eigenvector is most nearly square to them all.
class Scatter {
 public:
  void add(const Double3& v, double weight) {
    const cv::Matx31d column(v.x, v.y, v.z);
    sum_ += column * column.t() * weight;
  }

  struct Normal {
    Double3 direction;
    double firmness;  ///< The middle eigenvalue's share: 0 if the directions are all one line.
  };

  [[nodiscard]] Normal normal() const {
    cv::Matx31d values;
    cv::Matx33d vectors;
    cv::eigen(sum_, values, vectors);
    return {{vectors(2, 0), vectors(2, 1), vectors(2, 2)}, values(1) / (cv::trace(sum_) + 1e-12)};
  }

 private:
  cv::Matx33d sum_;
};

/// A straight piece of an edge in the scene.
struct Edge {
  Double3 middle;
  Double3 normal;  ///< Of the great circle that it lies on.
  double length;
};

std::vector<Edge> find_edges(const CameraModel& model, const Pictures& pictures) {
  constexpr double most_pixels = 6e5;
  const Cutout cutout(pictures, 0, most_pixels);
  if (cutout.picture.empty()) return {};
  cv::Mat inside;
  cv::erode(cutout.shown, inside, {}, {-1, -1}, 8, cv::BORDER_CONSTANT, 0);
  std::vector<cv::Vec4f> segments;
  cv::createLineSegmentDetector()->detect(cutout.picture, segments);

  std::vector<Edge> edges;
  for (const cv::Vec4f& segment : segments) {
    const cv::Point2d start(segment[0], segment[1]);
    const cv::Point2d end(segment[2], segment[3]);
    const cv::Point middle = (start + end) / 2;
    if (cv::norm(end - start) < 12 || !cv::Rect({}, inside.size()).contains(middle) ||
        inside.at<uchar>(middle) == 0) {
      continue;
    }
    const auto from = model.direction_of(cutout.to_camera(start));
    const auto to = model.direction_of(cutout.to_camera(end));
    if (!from || !to) continue;
    edges.push_back(
        {normalised(*from + *to), normalised(cross(*from, *to)), cv::norm(end - start)});
  }
  return edges;
}

/// An edge's length if it points straight at `up`, falling to nothing at `tolerance` radians off.
double vote_of(const Edge& edge, const Double3& up, double tolerance) {
  const double height = dot(edge.middle, up);
  const double off = dot(edge.normal, up);
  const double share = off * off / ((1.001 - height * height) * tolerance * tolerance);
  return share < 1 ? edge.length * (1 - share) * (1 - share) : 0;
}

struct Poll {
  Double3 winner;
  double most;   ///< Pixels of edges that point at it.
  double usual;  ///< The same for the median direction.
};

/// Among the directions within `widest` degrees of a guess.
Poll poll(const std::vector<Edge>& edges, const Double3& guess, int widest) {
  const Axes around = axes_of(rotation_of({{1, 0, 0}, {0, 1, 0}, guess}));
  std::vector<double> all_votes;
  Double3 up = guess;
  double most = 0;
  for (int y = -widest; y <= widest; ++y) {
    for (int x = -widest; x <= widest; ++x) {
      if (std::hypot(x, y) > widest) continue;
      const Double3 candidate = around.to_world(kernels::direction_at(radians(x), radians(y)));
      double votes = 0;
      for (const Edge& edge : edges) votes += vote_of(edge, candidate, radians(3));
      all_votes.push_back(votes);
      // The farther from the guess, the likelier that it is some other edges' point.
      votes *= dot(candidate, guess);
      if (votes <= most) continue;
      most = votes;
      up = candidate;
    }
  }
  const auto middle = all_votes.begin() + std::ssize(all_votes) / 2;
  std::ranges::nth_element(all_votes, middle);
  return {up, most, *middle};
}

/// Where upright edges meet, within 45 degrees of a guess, if they clearly do.
std::optional<Double3> vanishing_point(const std::vector<Edge>& edges, const Double3& guess) {
  constexpr double fewest_pixels = 300;
  auto [up, most, usual] = poll(edges, guess, 45);
  if (most < 2.5 * usual + fewest_pixels) return std::nullopt;

  for (int round = 0; round < 10; ++round) {
    Scatter normals;
    for (const Edge& edge : edges) normals.add(edge.normal, vote_of(edge, up, radians(3)));
    const auto [direction, firmness] = normals.normal();
    // Edges on one side alone tell of roll, but not of pitch.
    if (firmness < 0.03) return std::nullopt;
    up = direction * (dot(direction, up) < 0 ? -1 : 1);
  }
  return up;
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
    const double upright = all_round ? poll(edges, level.normal().direction, 10).most / length : 0;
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

}  // namespace

bool level(std::vector<Camera>& cameras, const std::vector<Pictures>& pictures) {
  const Geometry geometry(cameras);
  std::vector<Axes> axes;
  Double3 middle{};
  for (const Camera& camera : cameras) {
    middle = middle + axes.emplace_back(axes_of(camera.rotation)).z * (1.0 / cameras.size());
  }
  constexpr double lopsided = 0.2;
  const bool all_round = dot(middle, middle) < lopsided * lopsided;

  std::vector<std::vector<Edge>> found(cameras.size());
  in_parallel(found.size(), [&](int i) { found[i] = find_edges(geometry[i], pictures[i]); });
  std::vector<Edge> edges;
  for (const auto& own : found) edges.insert(edges.end(), own.begin(), own.end());
  const Double3 guess = up_by_mounting(axes, light_of(geometry, pictures), edges, all_round);
  std::optional<Double3> upright = vanishing_point(edges, guess);
  // To a rig that looks steeply down, level edges seem upright. Few rigs look steeply up.
  if (upright && !all_round && dot(*upright - guess, normalised(middle)) > std::sin(radians(20)))
    upright.reset();

  // A ring has no middle, so its camera 0 looks ahead; or, if that looks up, its foot does.
  const Double3 down = upright.value_or(guess) * -1;
  for (const Double3& ahead : {middle, axes[0].z, axes[0].y}) {
    const Double3 right = cross(down, ahead);
    if (dot(right, right) < lopsided * lopsided) continue;
    const Axes world{normalised(right), down, cross(normalised(right), down)};
    for (int i = 0; i < std::ssize(cameras); ++i) {
      cameras[i].rotation = rotation_of(to_local(world, axes[i]));
    }
    break;
  }
  return upright.has_value();
}

}  // namespace seamline::calibration

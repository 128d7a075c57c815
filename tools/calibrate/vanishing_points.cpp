// A Hough transform on the Gaussian sphere: each edge votes for the directions along its great
// circle, and the peaks are taken in turn, each refined by reweighted least squares.
#include "tools/calibrate/vanishing_points.h"

#include "core/rig/pose.h"

namespace seamline::calibration {
namespace {

const double vote_tolerance = kernels::radians(3);

/// Half of the sphere, about 1.5 degrees apart: a Fibonacci lattice.
std::vector<Double3> hemisphere() {
  constexpr int count = 9000;
  const double golden_angle = kernels::pi * (3 - std::sqrt(5));
  std::vector<Double3> directions(count);
  for (int i = 0; i < count; ++i) {
    directions[i] = kernels::direction_at(i * golden_angle, std::asin((i + 0.5) / count));
  }
  return directions;
}

/// An edge's length if it runs along `direction`, falling to nothing at 3 degrees off.
double vote_of(const Edge& edge, const Double3& direction) {
  const double off = dot(edge.normal, direction);
  if (std::abs(off) > vote_tolerance) return 0;
  const double along = dot(edge.middle, direction);
  const double share = off * off / ((1.001 - along * along) * vote_tolerance * vote_tolerance);
  return share < 1 ? edge.length * (1 - share) * (1 - share) : 0;
}

VanishingPoint refined(const std::vector<Edge>& edges, const Double3& peak) {
  VanishingPoint point{peak};
  for (int round = 0; round < 10; ++round) {
    Scatter normals;
    for (const Edge& edge : edges) normals.add(edge.normal, vote_of(edge, point.direction));
    const auto [direction, firmness] = normals.normal();
    point.is_sharp = firmness >= 0.03;
    if (!point.is_sharp) break;
    point.direction = direction;
  }
  return point;
}

}  // namespace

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

double length_of(const std::vector<Edge>& edges) {
  double length = 1000;
  for (const Edge& edge : edges) length += edge.length;
  return length;
}

double votes_of(const std::vector<Edge>& edges, const Double3& direction) {
  double votes = 0;
  for (const Edge& edge : edges) votes += vote_of(edge, direction);
  return votes;
}

std::vector<VanishingPoint> find_vanishing_points(std::vector<Edge> edges) {
  constexpr std::size_t most_points = 6;
  constexpr double fewest_pixels = 300;
  const std::vector<Double3> directions = hemisphere();
  std::vector<double> votes(directions.size());
  in_parallel(votes.size(), [&](int i) { votes[i] = votes_of(edges, directions[i]); });

  std::vector<VanishingPoint> points;
  while (points.size() < most_points) {
    const double median = median_of(votes);
    const auto peak = std::ranges::max_element(votes);
    if (*peak < 2.5 * median + fewest_pixels) break;

    VanishingPoint& point = points.emplace_back(refined(edges, directions[peak - votes.begin()]));
    point.votes = votes_of(edges, point.direction) - median;
    const auto taken = std::ranges::partition(
        edges, [&](const Edge& edge) { return vote_of(edge, point.direction) == 0; });
    point.edges.assign(taken.begin(), taken.end());
    edges.erase(taken.begin(), taken.end());
    in_parallel(votes.size(), [&](int i) { votes[i] -= votes_of(point.edges, directions[i]); });
  }
  return points;
}

}  // namespace seamline::calibration

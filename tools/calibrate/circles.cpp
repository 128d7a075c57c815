// A circle Hough transform: each Canny edge votes for the circles that it is tangent to, and the
// best is refined by least squares. An edge counts whichever side is brighter, so the corners may
// have any colour.
#include "tools/calibrate/circles.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace seamline::calibration {
namespace {

/// Pixels on the shorter side. At this size a soft rim is an edge, and noise is gone.
constexpr double search_side = 160;
constexpr double smallest_radius = 0.3 * search_side;
constexpr int farthest_off_centre = 22;
/// An edge may be 12 degrees off the tangent.
constexpr float least_radial_cosine = 0.978F;
/// Grey levels a pixel.
constexpr double faintest_edge = 0.6;
/// An edge of this slope has half a vote, so that highlights cannot outvote a faint rim.
constexpr double ordinary_edge = 2;

struct EdgePoint {
  cv::Point2f at;
  cv::Point2f normal;
  float vote;
};

/// A picture's edges, and how well they support a circle.
class RimEvidence {
 public:
  explicit RimEvidence(const cv::Mat& picture) : size_(picture.size()) {
    constexpr double fixed_point = 64;
    cv::Mat smooth;
    picture.convertTo(smooth, CV_32F);
    cv::GaussianBlur(smooth, smooth, {}, 0.9, 0, cv::BORDER_REPLICATE);
    std::array<cv::Mat1s, 2> slopes;
    for (const int axis : {0, 1}) {
      cv::Mat slope;
      cv::Sobel(smooth, slope, CV_32F, 1 - axis, axis, 3, fixed_point / 8, 0, cv::BORDER_REPLICATE);
      slope.convertTo(slopes[axis], CV_16S);
    }
    const double threshold = faintest_edge * fixed_point;
    cv::Mat edges;
    cv::Canny(slopes[0], slopes[1], edges, threshold, threshold, true);
    std::vector<cv::Point> points;
    cv::findNonZero(edges, points);
    for (const cv::Point& point : points) {
      const cv::Point2f slope(slopes[0](point), slopes[1](point));
      const double steepness = cv::norm(slope);
      // For speed: no centre that is tried lies near the normals of most edges.
      const cv::Point2f off = cv::Point2f(point) - cv::Point2f(size_.width, size_.height) / 2;
      if (std::abs(off.cross(slope)) / steepness > farthest_off_centre + 0.25 * cv::norm(off))
        continue;
      edges_.push_back({point, slope / steepness,
                        static_cast<float>(steepness / (steepness + ordinary_edge * fixed_point))});
    }
  }

  /// The support of the circle of each whole radius about a centre.
  [[nodiscard]] std::vector<double> supports(const cv::Point2f& centre) const {
    const int largest = cvFloor(0.96 * std::hypot(size_.width, size_.height) / 2);
    std::vector<double> votes(largest + 2);
    for_each_tangent(centre, [&](const EdgePoint& edge, float radius) {
      const int bin = static_cast<int>(radius);
      if (bin > largest) return;
      votes[bin] += edge.vote;
      votes[bin + 1] += edge.vote;
    });
    for (int radius = 0; radius < std::ssize(votes); ++radius) {
      // A short arc must not win by luck.
      const double arc = 2 * CV_PI * radius * std::max(share_in_frame(centre, radius), 0.35);
      votes[radius] = radius < smallest_radius ? 0 : votes[radius] / arc;
    }
    return votes;
  }

  /// A Gauss-Newton step towards the edges that lie near a circle.
  void refine(Circle& circle) const {
    constexpr double near = 2;
    cv::Matx33d normal = cv::Matx33d::eye();
    cv::Vec3d sum;
    for_each_tangent(circle.centre, [&](const EdgePoint& edge, float radius) {
      const double miss = radius - circle.radius;
      if (std::abs(miss) > near) return;
      const cv::Point2d outwards = (cv::Point2d(edge.at) - circle.centre) / radius;
      const cv::Vec3d slope(outwards.x, outwards.y, 1);
      const double weight = edge.vote * (1 - miss * miss / (near * near));
      normal += slope * slope.t() * weight;
      sum += slope * (miss * weight);
    });
    const cv::Vec3d step = normal.solve(sum, cv::DECOMP_CHOLESKY);
    circle.centre += cv::Point2d(step[0], step[1]);
    circle.radius += step[2];
  }

 private:
  template <class Visit>
  void for_each_tangent(const cv::Point2f& centre, const Visit& visit) const {
    for (const EdgePoint& edge : edges_) {
      const cv::Point2f off = edge.at - centre;
      const float along = off.dot(edge.normal);
      const float square = off.dot(off);
      if (along * along > least_radial_cosine * least_radial_cosine * square) {
        visit(edge, std::sqrt(square));
      }
    }
  }

  [[nodiscard]] double share_in_frame(const cv::Point2d& centre, double radius) const {
    double share = 1;
    for (const double room :
         {centre.x, centre.y, size_.width - 1 - centre.x, size_.height - 1 - centre.y}) {
      if (room < radius) share -= std::acos(room / radius) / CV_PI;
    }
    return share;
  }

  cv::Size size_;
  std::vector<EdgePoint> edges_;
};

Circle best_supported(const RimEvidence& evidence, const cv::Point2d& middle) {
  Circle circle{.centre = middle, .radius = search_side / 2};
  for (int y = -farthest_off_centre; y <= farthest_off_centre; ++y) {
    for (int x = -farthest_off_centre; x <= farthest_off_centre; ++x) {
      const cv::Point2d centre = middle + cv::Point2d(x, y);
      const std::vector<double> supports = evidence.supports(centre);
      const auto best = std::ranges::max_element(supports);
      if (*best <= circle.support) continue;
      circle = {.centre = centre, .radius = 1.0 * (best - supports.begin()), .support = *best};
    }
  }
  for (int round = 0; round < 4; ++round) evidence.refine(circle);
  return circle;
}

double outer_radius_of(const RimEvidence& evidence, const Circle& circle) {
  // To a lens that looks straight up, the horizon is a clearer circle than the rim of 220 degrees.
  constexpr double farthest = 1.25;
  const std::vector<double> supports = evidence.supports(circle.centre);
  double outer = circle.radius;
  for (int radius = cvCeil(circle.radius) + 2; radius < std::ssize(supports); ++radius) {
    if (radius < farthest * circle.radius && supports[radius] > 0.5 * circle.support)
      outer = radius;
  }
  return outer;
}

/// Corners are dark, or else plain but for a logo, and then the rim must be clearer.
bool is_sure(const cv::Mat& picture, const Circle& circle) {
  constexpr int glow = 48;
  constexpr double ripple = 3;
  cv::Mat outside(picture.size(), CV_8U, 255);
  cv::circle(outside, circle.centre, cvRound(circle.radius * 1.05), 0, cv::FILLED);
  const int area = cv::countNonZero(outside);
  if (area < 0.02 * static_cast<double>(picture.total())) return false;
  if (cv::countNonZero(outside & (picture > glow)) < 0.05 * area) return circle.support > 0.35;
  cv::Mat detail;
  cv::blur(picture, detail, {5, 5});
  cv::absdiff(picture, detail, detail);
  return circle.support > 0.5 && cv::countNonZero(outside & (detail > ripple)) < 0.4 * area;
}

Circle find_circle(const cv::Mat& frame, const cv::Rect& area) {
  const double shrink = search_side / std::min(area.width, area.height);
  cv::Mat picture;
  cv::resize(frame(area), picture, {}, shrink, shrink, cv::INTER_AREA);
  const RimEvidence evidence(picture);
  const Circle circle =
      best_supported(evidence, {(picture.cols - 1) / 2.0, (picture.rows - 1) / 2.0});
  const cv::Point2d half(0.5, 0.5);
  return {.centre = (circle.centre + half) / shrink - half + cv::Point2d(area.tl()),
          .radius = circle.radius / shrink,
          .outer_radius = outer_radius_of(evidence, circle) / shrink,
          .area = area,
          .support = circle.support,
          .is_sure = is_sure(picture, circle)};
}

}  // namespace

Circles find_circles(const std::vector<cv::Mat>& frames) {
  cv::Mat brightest = frames[0].clone();
  for (const cv::Mat& frame : frames) brightest = cv::max(brightest, frame);

  const cv::Size size = brightest.size();
  Circles circles{find_circle(brightest, {{}, size})};
  if (std::max(size.width, size.height) > 1.45 * std::min(size.width, size.height)) {
    const bool wide = size.width > size.height;
    const cv::Size half(size.width / (wide ? 2 : 1), size.height / (wide ? 1 : 2));
    circles.halves = {find_circle(brightest, {{}, half}),
                      find_circle(brightest, {cv::Point(size - half), half})};
  }
  return circles;
}

}  // namespace seamline::calibration

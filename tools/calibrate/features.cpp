// Matches between cameras of which nothing is known yet.
#include <opencv2/features2d.hpp>
#include <opencv2/flann/miniflann.hpp>
#include <opencv2/imgproc.hpp>
#include <set>

#include "tools/calibrate/pictures.h"

namespace seamline::calibration {
namespace {

struct Features {
  std::vector<Double2> pixels;
  cv::Mat descriptors;
  cv::flann::Index index;
};

/// The strongest in each cell of a grid, so that the faint edge of a picture keeps its share.
std::vector<cv::KeyPoint> spread_out(std::vector<cv::KeyPoint> points, cv::Size size) {
  constexpr int cells = 12;
  constexpr int most_in_a_cell = 32;
  std::ranges::stable_sort(points, std::greater(), &cv::KeyPoint::response);
  std::array<std::array<int, cells>, cells> counts{};
  std::erase_if(points, [&](const cv::KeyPoint& point) {
    const cv::Point at = point.pt;
    return ++counts[at.y * cells / (size.height + 1)][at.x * cells / (size.width + 1)] >
           most_in_a_cell;
  });
  return points;
}

void find_features(const Pictures& pictures, int frame, Features& features) {
  // SIFT doubles the picture first, so more would cost much and add little.
  constexpr double most_pixels = 8e5;
  const Cutout cutout(pictures, frame, most_pixels);
  const cv::Mat& picture = cutout.picture;
  if (picture.empty()) return;
  cv::Mat inside;
  cv::erode(cutout.shown, inside, {}, {-1, -1}, 4);

  const auto sift = cv::SIFT::create(0, 3, /*contrastThreshold=*/0.008);
  std::vector<cv::KeyPoint> points;
  sift->detect(picture, points, inside);
  points = spread_out(std::move(points), picture.size());
  if (points.size() < 2) return;
  sift->compute(picture, points, features.descriptors);
  // Square roots keep one strong edge from deciding a comparison.
  for (int i = 0; i < features.descriptors.rows; ++i) {
    cv::normalize(features.descriptors.row(i), features.descriptors.row(i), 1, 0, cv::NORM_L1);
    features.pixels.push_back(cutout.to_camera(points[i].pt));
  }
  cv::sqrt(features.descriptors, features.descriptors);
  cv::setRNGSeed(1);
  features.index.build(features.descriptors, cv::flann::KDTreeIndexParams(4));
}

std::vector<Match> match_descriptors(const Features& first, Features& second) {
  if (first.pixels.empty() || second.pixels.empty()) return {};
  cv::Mat1i nearest;
  cv::Mat1f squares;
  second.index.knnSearch(first.descriptors, nearest, squares, 2, cv::flann::SearchParams(32));
  // Of several that choose one point, the nearest has it.
  std::map<int, int> chooser;
  for (int i = 0; i < nearest.rows; ++i) {
    constexpr float clearly_nearer = 0.8F;
    if (squares(i, 0) >= clearly_nearer * clearly_nearer * squares(i, 1)) continue;
    int& held = chooser.try_emplace(nearest(i, 0), i).first->second;
    if (squares(i, 0) < squares(held, 0)) held = i;
  }
  std::vector<Match> matches;
  matches.reserve(chooser.size());
  for (const auto& [chosen, i] : chooser)
    matches.push_back({first.pixels[i], second.pixels[chosen]});
  return matches;
}

/// Clocks and logos are at the same pixels in every camera. So is the scene of cameras that look
/// the same way, but that fills the picture.
void drop_captions(std::vector<Match>& matches, const Camera& camera) {
  constexpr int cells = 8;
  const auto is_fixed = [&](const Match& match) {
    return std::hypot(match.first.x - match.second.x, match.first.y - match.second.y) <
           span_of(camera) / 300;
  };
  std::set<std::pair<int, int>> filled;
  for (const Match& match : matches) {
    if (!is_fixed(match)) continue;
    filled.emplace(match.first.x * cells / camera.width, match.first.y * cells / camera.height);
  }
  if (filled.size() < cells * cells / 3) std::erase_if(matches, is_fixed);
}

/// A still scene repeats its matches in every frame, the wrong ones too.
void add_new(std::vector<Match>& held, const std::vector<Match>& found, const Camera& camera) {
  const double near = span_of(camera) / 400;
  for (const Match& match : found) {
    const auto is_same = [&](const Match& other) {
      const Double2 first = match.first - other.first;
      const Double2 second = match.second - other.second;
      return std::max({std::abs(first.x), std::abs(first.y), std::abs(second.x),
                       std::abs(second.y)}) < near;
    };
    if (std::ranges::none_of(held, is_same)) held.push_back(match);
  }
}

}  // namespace

void match_features(const std::vector<Camera>& cameras, const std::vector<Pictures>& pictures,
                    int frame, Matches& matches) {
  std::vector<Features> features(cameras.size());
  in_parallel(cameras.size(), [&](int i) { find_features(pictures[i], frame, features[i]); });
  std::vector<Pair> pairs;
  for (int second = 0; second < std::ssize(cameras); ++second) {
    for (int first = 0; first < second; ++first) matches[pairs.emplace_back(first, second)];
  }
  in_parallel(pairs.size(), [&](int i) {
    const auto [first, second] = pairs[i];
    std::vector<Match> found = match_descriptors(features[first], features[second]);
    drop_captions(found, cameras[first]);
    add_new(matches.at(pairs[i]), found, cameras[first]);
  });
}

}  // namespace seamline::calibration

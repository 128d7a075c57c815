// What two cameras both see, and how well a rig explains it.
#pragma once

#include <algorithm>
#include <map>
#include <opencv2/core/matx.hpp>
#include <vector>

#include "core/rig/camera_model.h"
#include "tools/median.h"

namespace seamline::calibration {

/// One point of the scene, in the pixels of a pair's cameras.
struct Match {
  Double2 first;
  Double2 second;
  /// Where its precision is known: what turns a miss in each camera's pixels into standard
  /// deviations, which then stand for working pixels.
  std::optional<cv::Matx22d> first_weight{};
  std::optional<cv::Matx22d> second_weight{};
};

/// Two cameras' numbers, the lower first.
using Pair = std::pair<int, int>;
using Matches = std::map<Pair, std::vector<Match>>;

/// Larger pictures are shrunk by this factor for the work. Misses and tolerances are in those
/// working pixels.
inline double working_scale(int width, int height) {
  constexpr double longest_short_side = 1280;
  return std::min(1.0, longest_short_side / std::min(width, height));
}

inline bool is_circular(const Camera& camera) { return camera.crop && camera.crop->circle; }

/// The diameter of a camera's circle, or else its picture's longer side.
inline double span_of(const Camera& camera) {
  if (!is_circular(camera)) return std::max(camera.width, camera.height);
  const Box box = camera.crop.value_or(Crop()).box;
  return std::min(box.right - box.left, box.bottom - box.top);
}

/// The pixel in the middle of that circle or picture.
inline Double2 middle_of(const Camera& camera) {
  if (!is_circular(camera)) return {(camera.width - 1) / 2.0, (camera.height - 1) / 2.0};
  const Box box = camera.crop.value_or(Crop()).box;
  return {(box.left + box.right - 1) / 2, (box.top + box.bottom - 1) / 2};
}

/// Hugin's distortion must reach half the shorter side, so it cannot squeeze a rim well short of
/// it.
inline bool has_small_circle(const Camera& camera) {
  return is_circular(camera) && span_of(camera) < 0.96 * std::min(camera.width, camera.height);
}

/// False if the distortion folds back within so many pixels of the lens's centre.
inline bool reaches(const Camera& camera, double radius) {
  const CameraModel model(camera);
  const double fold = model.lens().fold;
  return fold > 10 || fold * radial_scale(model.lens(), fold) * camera.lens.focal.x > radius;
}

inline bool reaches_its_edges(const Camera& camera) {
  return reaches(camera, is_circular(camera) ? span_of(camera) / 2
                                             : 0.97 * std::hypot(camera.width, camera.height) / 2);
}

/// Cameras, ready to be measured against matches.
class Geometry {
 public:
  /// Stands for the miss of a point that the other camera cannot see.
  static constexpr double far_off = 1e4;

  explicit Geometry(const std::vector<Camera>& cameras) : models_(cameras.begin(), cameras.end()) {
    for (const Camera& camera : cameras) {
      scales_.push_back(working_scale(camera.width, camera.height));
    }
  }

  [[nodiscard]] const CameraModel& operator[](int camera) const { return models_[camera]; }

  /// Working pixels from where the first camera puts the point in the second, to where it is.
  [[nodiscard]] double residual(const Pair& pair, const Match& match) const {
    const auto direction = models_[pair.first].direction_of(match.first);
    const auto pixel = direction ? models_[pair.second].pixel_of(*direction) : std::nullopt;
    if (!pixel) return far_off;
    const cv::Vec2d miss(pixel->x - match.second.x, pixel->y - match.second.y);
    const cv::Vec2d weighted =
        match.second_weight ? *match.second_weight * miss : miss * scales_[pair.second];
    return std::hypot(weighted[0], weighted[1]);
  }

  [[nodiscard]] double median_residual(const Matches& matches) const {
    std::vector<double> residuals;
    for (const auto& [pair, points] : matches) {
      for (const Match& match : points) residuals.push_back(residual(pair, match));
    }
    return residuals.empty() ? far_off : median_of(std::move(residuals));
  }

  /// Over all matches, where none counts for more than `most`.
  [[nodiscard]] double mean_miss(const Matches& matches, double most) const {
    double sum = 0;
    double count = 0;
    for (const auto& [pair, points] : matches) {
      for (const Match& match : points) sum += std::min(residual(pair, match), most);
      count += static_cast<double>(points.size());
    }
    return count > 0 ? sum / count : most;
  }

  /// The matches that miss by less than `tolerance`, of the pairs that keep `least` of them.
  [[nodiscard]] Matches agreeing(Matches matches, double tolerance, std::size_t least) const {
    for (auto& entry : matches) {
      std::erase_if(entry.second,
                    [&](const Match& m) { return residual(entry.first, m) > tolerance; });
    }
    std::erase_if(matches, [&](const auto& entry) { return entry.second.size() < least; });
    return matches;
  }

 private:
  std::vector<CameraModel> models_;
  std::vector<double> scales_;
};

}  // namespace seamline::calibration

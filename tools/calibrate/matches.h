// What two cameras both see, and how well a rig explains it.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "core/rig/camera_model.h"

namespace seamline::calibration {

/// One point of the scene, in the pixels of a pair's cameras.
struct Match {
  Double2 first;
  Double2 second;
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
    return std::hypot(pixel->x - match.second.x, pixel->y - match.second.y) * scales_[pair.second];
  }

  [[nodiscard]] double median_residual(const Matches& matches) const {
    std::vector<double> residuals;
    for (const auto& [pair, points] : matches) {
      for (const Match& match : points) residuals.push_back(residual(pair, match));
    }
    if (residuals.empty()) return far_off;
    const auto middle = residuals.begin() + std::ssize(residuals) / 2;
    std::ranges::nth_element(residuals, middle);
    return *middle;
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

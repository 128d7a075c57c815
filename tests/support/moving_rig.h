// Films a painted sphere through a rig that turns, with lens formulas of its own.
#pragma once

#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "core/rig/pose.h"
#include "seamline/frame.h"

namespace seamline::test {

using kernels::Axes;
using kernels::Double3;

/// A level from 0 to 255 for each direction: value noise with detail from 20 degrees down to 1.
class PaintedSphere {
 public:
  explicit PaintedSphere(unsigned seed) : cells_(std::size_t{side} * side * side) {
    std::mt19937 random(seed);
    for (float& cell : cells_) cell = std::uniform_real_distribution<float>(-1, 1)(random);
  }
  double operator()(const Double3& direction) const {
    return 120 + 40 * noise(direction * 4) + 30 * noise(direction * 15) +
           20 * noise(direction * 55);
  }

 private:
  static constexpr int side = 32;

  [[nodiscard]] double noise(const Double3& point) const {
    const Double3 at = point + Double3{1000.3, 1000.6, 1000.1};
    const auto x = static_cast<int>(at.x), y = static_cast<int>(at.y), z = static_cast<int>(at.z);
    const auto row = [&](int down, int deep) {
      const float* cells = &cells_[((z + deep) % side * side + (y + down) % side) * side];
      return cells[x % side] + (at.x - x) * (cells[(x + 1) % side] - cells[x % side]);
    };
    const auto layer = [&](int deep) {
      return row(0, deep) + (at.y - y) * (row(1, deep) - row(0, deep));
    };
    return layer(0) + (at.z - z) * (layer(1) - layer(0));
  }

  std::vector<float> cells_;
};

/// Each camera has an input of its own, and a centred equidistant or rectilinear lens.
class MovingRig {
 public:
  /// The level that a camera sees along a ray, which is given in the scene and on the rig.
  using Scene = std::function<double(int camera, const Double3& in_scene, const Double3& on_rig)>;

  explicit MovingRig(const Rig& rig) : knocks(rig.cameras.size(), unturned) {
    for (const Camera& camera : rig.cameras) {
      std::vector<Double3>& rays = rays_.emplace_back();
      const Axes axes = axes_of(camera.rotation);
      for (int i = 0; i < camera.width * camera.height; ++i) {
        const int row = i / camera.width;
        const double x = (i % camera.width - camera.lens.centre.x) / camera.lens.focal.x;
        const double y = (row - camera.lens.centre.y) / camera.lens.focal.y;
        const double out = std::hypot(x, y) + 1e-12;
        const double angle = camera.lens.model == "rectilinear" ? std::atan(out) : out;
        rays.push_back(
            axes.to_world({std::sin(angle) * x / out, std::sin(angle) * y / out, std::cos(angle)}));
      }
      const Frame& frame =
          frames
              .emplace_back(frame_format(PixelFormat::nv12, camera.width, camera.height),
                            Backend::cpu)
              .view();
      for (int y = 0; y < frame.planes[1].height; ++y)
        std::fill_n(frame.planes[1].row(y), camera.width, 128);
    }
  }

  /// With noise of 1.4 levels.
  void film(const Axes& pose, const Scene& scene) {
    for (int camera = 0; camera < std::ssize(frames); ++camera) {
      const Plane& luma = frames[camera].view().planes[0];
      const Double3* ray = rays_[camera].data();
      for (int y = 0; y < luma.height; ++y) {
        for (int x = 0; x < luma.width; ++x) {
          const Double3 on_rig = knocks[camera].to_world(*ray++);
          const double level =
              scene(camera, pose.to_world(on_rig), on_rig) + static_cast<int>(random_() % 5) - 1.5;
          luma.row(y)[x] = static_cast<std::uint8_t>(kernels::clamped(level, 0.0, 255.0));
        }
      }
    }
  }

  std::vector<Axes> knocks;  ///< Each camera's turn on the rig.
  std::vector<OwnedFrame> frames;

 private:
  std::vector<std::vector<Double3>> rays_;
  std::minstd_rand random_{1};
};

/// Degrees.
inline double apart(const Axes& a, const Axes& b) {
  return kernels::degrees(length(turn_of(to_local(a, b))));
}

}  // namespace seamline::test

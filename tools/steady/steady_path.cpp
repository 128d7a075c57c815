#include "tools/steady/steady_path.h"

#include <numeric>

#include "tools/steady/smoothing.h"

namespace seamline::steady {
namespace {

/// Seconds. It leaves 6% of a sway of 1 Hz, and 94% of a turn to and fro in 10 s.
constexpr double smoothing_sigma = 0.5;

/// Each quaternion takes the sign that is nearer to the last, so the rig may turn round and round.
std::vector<Axes> smoothed_path(std::span<const FramePose> frames) {
  std::vector<double> times;
  std::array<std::vector<double>, 4> parts;
  std::array<double, 4> last{};
  for (const FramePose& frame : frames) {
    const std::array<double, 4> own = quaternion_of(frame.axes);
    const double sign = std::inner_product(own.begin(), own.end(), last.begin(), 0.0) < 0 ? -1 : 1;
    for (std::size_t k = 0; k < 4; ++k) parts[k].push_back(last[k] = sign * own[k]);
    times.push_back(frame.time);
  }
  const Smoother smoother(times, std::vector<double>(times.size(), 1), smoothing_sigma);
  for (std::vector<double>& part : parts) part = smoother.smoothed(part);
  std::vector<Axes> path;
  path.reserve(frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    path.push_back(
        turned_about(turn_in(std::array{parts[0][i], parts[1][i], parts[2][i], parts[3][i]})));
  }
  return path;
}

/// Only the yaw. A rig that looks straight up or down heads where its foot or its top points.
Axes heading_of(const Axes& axes) {
  const Double3 ahead = axes.z - axes.y * std::pow(axes.z.y, 9);
  return kernels::turned(std::atan2(ahead.x, ahead.z), 0, 0);
}

}  // namespace

std::vector<Rotation> steady_poses(std::span<const FramePose> frames, Stabilize stabilize,
                                   bool horizon_lock) {
  const std::vector<Axes> smooth =
      stabilize == Stabilize::smooth ? smoothed_path(frames) : std::vector<Axes>();
  std::vector<Rotation> poses;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Axes& followed = stabilize == Stabilize::lock     ? unturned
                           : stabilize == Stabilize::smooth ? smooth[i]
                                                            : frames[i].axes;
    poses.push_back(
        rotation_of(to_local(horizon_lock ? heading_of(followed) : followed, frames[i].axes)));
  }
  return poses;
}

}  // namespace seamline::steady

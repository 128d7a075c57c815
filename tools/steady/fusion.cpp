#include "tools/steady/fusion.h"

#include <algorithm>
#include <vector>

#include "tools/steady/smoothing.h"

namespace seamline::steady {
namespace {

using kernels::radians;

/// How far the gyro may be from the pictures and both be right: for the pictures' noise, for each
/// second's drift, and as a share of the last step for timing and a rolling shutter.
constexpr double noise_allowance = radians(0.3);
constexpr double drift_allowance = radians(0.1);
constexpr double step_allowance = 0.25;

/// Seconds. Over this long, the accelerations of walking cancel and leave gravity.
constexpr double gravity_sigma = 4;
/// Seconds squared. With the gyro's bias known, a slope in a short clip is the hand's own motion.
constexpr double gravity_ridge = 4;

/// The frame whose y is `down`, and whose z is as near to the last one's as can be.
Axes level_frame(const Double3& down, const Axes& last) {
  const Double3 across = cross(down, last.z);
  const Double3 right =
      length(across) > 1e-3 ? normalised(across) : normalised(last.x - down * dot(last.x, down));
  return {right, down, cross(right, down)};
}

}  // namespace

void fuse_gyro(std::span<FramePose> frames, const SensorTrack& gyro, const GyroFit& fit) {
  if (frames.empty()) return;
  Axes anchor = unturned;  // Takes the pictures' poses to the fused ones.
  FramePose before = frames[0];
  std::size_t confirmed = 0;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    const FramePose seen = frames[i];
    const Axes& last = frames[i - 1].axes;
    const Axes seen_turn = to_local(before.axes, seen.axes);
    const std::optional<Axes> felt_turn = gyro_turn(before, seen, gyro, fit);
    const Axes turn = felt_turn.value_or(seen_turn);
    frames[i].axes = renormalised(to_world(last, turn));

    const double allowed = noise_allowance + step_allowance * length(turn_of(turn));
    const double unconfirmed = seen.time - frames[confirmed].time;
    const Double3 miss = turn_of(to_world(to_world(anchor, seen.axes), inverse(frames[i].axes)));
    if (seen.measured && length(miss) < allowed + drift_allowance * unconfirmed) {
      // The gyro has drifted by this much since, a little in each frame.
      for (std::size_t k = confirmed + 1; k <= i; ++k) {
        const double share = (frames[k].time - frames[confirmed].time) / unconfirmed;
        frames[k].axes = to_world(turned_about(miss * share), frames[k].axes);
      }
      confirmed = i;
    } else if (seen.measured && before.measured && turn_between(seen_turn, turn) < allowed) {
      // The pictures have lost their place, and follow the rig again from another.
      anchor = to_world(frames[i].axes, inverse(seen.axes));
      confirmed = i;
    }
    before = seen;
  }
}

bool level_by_gravity(std::span<FramePose> frames, const SensorTrack& accelerometer,
                      const GyroFit& fit) {
  constexpr double half_frame = 1.0 / 60;
  std::vector<double> times;
  std::vector<double> weights;
  std::array<std::vector<double>, 3> forces;
  for (const FramePose& frame : frames) {
    const double time = frame.sensor_time.value_or(0) + fit.offset;
    const auto felt =
        frame.sensor_time ? accelerometer.mean(time - half_frame, time + half_frame) : std::nullopt;
    const Double3 force = frame.axes.to_world(fit.axes.to_world(felt.value_or(Double3{})));
    times.push_back(frame.time);
    weights.push_back(felt ? 1 : 0);
    forces[0].push_back(force.x);
    forces[1].push_back(force.y);
    forces[2].push_back(force.z);
  }
  const Smoother smoother(times, weights, gravity_sigma, fit.knows_bias ? gravity_ridge : 0);
  for (std::vector<double>& part : forces) part = smoother.smoothed(part);

  // Where there is no reading, or the rig is in free fall, the last vertical stands.
  const auto down_at = [&](std::size_t i) -> std::optional<Double3> {
    const Double3 up{forces[0][i], forces[1][i], forces[2][i]};
    if (weights[i] == 0 || std::abs(length(up) / standard_gravity - 1) > 0.5) return std::nullopt;
    return normalised(up) * -1.0;
  };
  std::optional<Double3> down;
  for (std::size_t i = 0; i < frames.size() && !down; ++i) down = down_at(i);
  if (!down) return false;
  Axes level = level_frame(*down, frames[0].axes);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    level = level_frame(down_at(i).value_or(level.y), level);
    frames[i].axes = to_local(level, frames[i].axes);
  }
  return true;
}

}  // namespace seamline::steady

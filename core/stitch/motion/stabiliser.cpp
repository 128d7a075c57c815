#include "core/stitch/motion/stabiliser.h"

#include <algorithm>

namespace seamline {
namespace {

/// Radians a second. A shake of 1 Hz keeps a twenty-fifth of its size.
constexpr double natural_frequency = 1.2;

}  // namespace

void Stabiliser::set_sees_all_round(bool all_round) {
  slack_ = kernels::radians(all_round ? 22 : 4);
}

void Stabiliser::follow(const kernels::Axes& pose, const Steadying& settings, double seconds) {
  const double elapsed = std::min(std::abs(seconds - seconds_.value_or(seconds)), 1.0);
  seconds_ = seconds;
  if (settings.stabilize == Stabilize::off) frame_ = pose;
  if (settings.stabilize != Stabilize::smooth) {
    velocity_ = {};
    return;
  }
  const kernels::Double3 behind = turn_from(frame_, pose);
  const double frequency = natural_frequency * (1 + dot(behind, behind) / (slack_ * slack_));
  // The spring's exact solution, which is stable at any frame rate.
  const double decay = std::exp(-frequency * elapsed);
  const kernels::Double3 rate = velocity_ - behind * frequency;
  frame_ = to_world(turned_about(behind + (rate * elapsed - behind) * decay), frame_);
  velocity_ = (velocity_ - rate * (frequency * elapsed)) * decay;
}

kernels::Axes Stabiliser::in_steady_frame(const kernels::Axes& pose,
                                          const Steadying& settings) const {
  const kernels::Axes& frame = settings.stabilize == Stabilize::off ? pose : frame_;
  if (!settings.horizon_lock) return to_local(frame, pose);
  // Its twist about the vertical, which holds when the rig looks straight up or down too.
  return to_local(kernels::turned(std::atan2(frame.z.x - frame.x.z, frame.x.x + frame.z.z), 0, 0),
                  pose);
}

}  // namespace seamline

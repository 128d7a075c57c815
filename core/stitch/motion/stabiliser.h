#pragma once

#include "core/rig/pose.h"
#include "seamline/stitcher.h"

namespace seamline {

/// The steady frame that views look in: where a mount would point that followed the rig as the
/// settings ask. It never looks ahead.
///
/// For Stabilize::smooth it is a critically damped spring, which stiffens as it falls behind. So
/// shake hardly moves it, and a deliberate turn takes it along.
class Stabiliser {
 public:
  /// A rig that does not see all round cannot let it fall as far behind.
  void set_sees_all_round(bool all_round);
  /// Moves on to a frame in which the rig has this pose in the scene.
  void follow(const kernels::Axes& pose, const Steadying& settings, double seconds);
  /// The rig's axes in the steady frame.
  [[nodiscard]] kernels::Axes in_steady_frame(const kernels::Axes& pose,
                                              const Steadying& settings) const;

 private:
  kernels::Axes frame_ = unturned;
  kernels::Double3 velocity_{};
  std::optional<double> seconds_;
  double slack_ = 1;  ///< Radians behind at which it is twice as quick.
};

}  // namespace seamline

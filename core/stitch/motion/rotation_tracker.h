#pragma once

#include <memory>

#include "core/runtime/side_stream.h"
#include "core/stitch/motion/landmarks.h"

namespace seamline {

/// Radians for each pixel of the patches that a rig's motion is found by.
struct MotionScales {
  explicit MotionScales(const StitchPlan& plan);

  double fine;            ///< For precision.
  double coarse;          ///< For range.
  double landmark_share;  ///< Of those that a whole sphere gets.
};

/// Finds the rig's rotation in the scene, in the very frame that is about to be drawn. Coarse
/// landmarks find it roughly, and fine ones are then sought where that puts them. While the rig
/// moves as predicted, as on a mast, both are sought at once.
class RotationTracker {
 public:
  explicit RotationTracker(const StitchPlan& plan);

  /// The next frame is to have this pose.
  void restart(const kernels::Axes& pose = unturned);

  /// The rig's axes in the scene, or nothing if the pictures show too little. With no time, the
  /// frame teaches it nothing. `plan` may have changed, if some of its cameras have not.
  ///
  /// With CUDA it waits once or twice for a stream of its own. meanwhile() is called before that,
  /// to give the GPU other work.
  std::optional<kernels::Axes> track(const StitchPlan& plan, CameraPyramid& cameras,
                                     const CameraSet& live, std::optional<double> seconds,
                                     Stream stream, const std::function<void()>& meanwhile);

  /// The last that was found in a frame with a time.
  [[nodiscard]] const kernels::Axes& pose() const { return pose_; }

 private:
  struct Frame;
  RotationFit find(const Frame& frame, Stream stream, const std::function<void()>& meanwhile);

  MotionScales scales_;
  Landmarks coarse_;
  Landmarks fine_;
  kernels::Axes pose_ = unturned;
  Double3 velocity_{};           ///< Radians a second, about the scene's axes.
  bool is_predictable_ = false;  ///< The last frame's pose was about the predicted one.
  std::optional<double> seconds_;
  SideStream side_;
};

}  // namespace seamline

#pragma once

#include "core/rig/pose.h"
#include "core/stitch/play/motion_detector.h"
#include "core/stitch/play/play_tracker.h"

namespace seamline::play {

/// A detector's box in one of the rig's inputs. Its sides run from 0 to 1 across the picture.
struct DetectedBox {
  int input;
  Box box;
  bool is_ball;
};

/// The analysis's stage that finds the play. A frame's pixel work is queued with the frame, and
/// what it found is read with the next one, so nothing waits.
class PlayFinder {
 public:
  /// It waits for the stream.
  PlayFinder(std::shared_ptr<const StitchPlan> plan, Stream stream);

  /// Goes on with the other's tracks and what it has learnt, if it has the same field and cells.
  void continue_from(const PlayFinder& previous);
  /// Forgets all, as after a seek.
  void restart();
  /// For the next frame that is analysed.
  void add_detection(const DetectedBox& detected);
  /// Reads what the frame before has found, which the stream must have finished. It comes before
  /// analyse(), with the same time, so the host can do it while the GPU has other work.
  void read_last_frame(double seconds);
  /// `pose` is the rig's axes in the scene, and `steady_pose` is those in the frame that views look
  /// in.
  void analyse(CameraPyramid& cameras, const kernels::Axes& pose, const kernels::Axes& steady_pose,
               double seconds, Stream stream);

  /// In the frame that views look in, but without its shake.
  [[nodiscard]] Play play() const;

 private:
  [[nodiscard]] bool is_due(double seconds) const;
  [[nodiscard]] PlayTracker new_tracker() const;
  [[nodiscard]] std::optional<Detection> in_scene(const DetectedBox& detected,
                                                  const kernels::Axes& pose) const;

  std::shared_ptr<const StitchPlan> plan_;
  MotionDetector motion_;
  PlayTracker tracker_;
  std::optional<double> seconds_;   ///< Of the frame whose blobs are yet to be read.
  kernels::Axes scene_ = unturned;  ///< Its axes in the steady frame, smoothed.
  std::vector<DetectedBox> boxes_;
  // Of that frame.
  std::vector<Blob> blobs_;
  std::vector<Detection> detections_;
};

}  // namespace seamline::play

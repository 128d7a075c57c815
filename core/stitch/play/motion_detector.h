#pragma once

#include "core/runtime/backend.h"
#include "core/stitch/play/blobs.h"
#include "core/stitch/render/camera_pyramid.h"
#include "kernels/play/background.h"
#include "seamline/rig.h"

namespace seamline::play {

/// Finds what differs from the scene's background, over the rig's field and the air above it.
/// kernels/play/background.h has the method.
class MotionDetector {
 public:
  /// `plan` must outlive it. It waits for the stream.
  MotionDetector(const StitchPlan& plan, Stream stream);

  [[nodiscard]] const CellGrid& cells() const { return cells_; }
  /// The middle of the field or, without one, of the ground that the cameras see.
  [[nodiscard]] const Bearing& middle() const { return middle_; }

  /// Queues the work on a frame that is `elapsed` seconds after the last. Without that, the frame
  /// becomes the background. `pose` is the rig's axes in the scene.
  void look(CameraPyramid& cameras, const kernels::Axes& pose, std::optional<double> elapsed,
            Stream stream);
  /// Of that frame, once the stream has done the work.
  const std::vector<Blob>& blobs() { return finder_.find(host_mask_.data(), cells_); }

 private:
  std::vector<std::uint8_t> lay_out();

  const StitchPlan& plan_;
  CellGrid cells_;
  Bearing middle_;
  Array<std::uint8_t> watched_;
  Array<kernels::Float3> tables_;
  Array<kernels::SceneTile> tiles_;
  std::array<Array<kernels::BackgroundCell>, 2> backgrounds_;
  Array<std::uint8_t> mask_;
  HostArray<std::uint8_t> host_mask_;
  BlobFinder finder_;
};

}  // namespace seamline::play

#pragma once

#include <utility>

#include "core/stitch/motion/overlap_probes.h"
#include "core/stitch/motion/rotation_tracker.h"

namespace seamline {

/// A camera that no longer points where the rig says.
struct Misalignment {
  int camera;
  double degrees;  ///< From there. About 0 for one that is back.
};

/// Notices when one camera is turned against the others. A few times a second it compares the
/// overlaps, and each camera's picture with what that camera saw before.
///
/// A camera is suspected when one turn of it makes its overlaps agree again. Near things shift an
/// overlap too, so it is reported only if its own picture has turned by as much against its
/// neighbours', or if parallax could not shift the overlaps so.
class AlignmentWatch {
 public:
  explicit AlignmentWatch(std::shared_ptr<const StitchPlan> plan);

  /// Call for each frame. When a check is due, it takes the last one's results, which are long
  /// there, and queues the next.
  void see(CameraPyramid& cameras, const CameraSet& live, double seconds, Stream stream);

  /// Those that were found since the last call.
  std::vector<Misalignment> take_news() { return std::exchange(news_, {}); }
  /// The rig with its cameras as they point now. It is the plan's own until one has moved.
  [[nodiscard]] const std::shared_ptr<const Rig>& corrected_rig() const { return corrected_rig_; }

 private:
  struct Suspicion {
    int camera;
    kernels::Axes turn;  ///< On top of its known one.
    int steady_checks = 0;
    int failed_checks = 0;
  };
  /// A camera's own picture.
  struct OwnMotion {
    RotationFit now{unturned};
    kernels::Axes when_aligned = unturned;

    [[nodiscard]] double moved() const { return length(turn_from(when_aligned, now.rotation)); }
  };

  void follow_own_pictures(double elapsed_seconds);
  void judge();
  [[nodiscard]] std::optional<Suspicion> find_suspect(const OverlapProbes& probes) const;
  void examine(Suspicion& suspicion);
  [[nodiscard]] bool has_turned_itself(const Suspicion& suspicion, int neighbour) const;
  [[nodiscard]] double shift_beyond_parallax(const Suspicion& suspicion,
                                             std::span<const Sighting> sightings) const;
  void report(const Suspicion& suspicion);

  std::shared_ptr<const StitchPlan> plan_;
  MotionScales scales_;
  OverlapProbes fine_;
  OverlapProbes wide_;
  Landmarks landmarks_;
  std::vector<OwnMotion> own_;
  double speed_ = 0;  ///< Of the rig, in radians a second.
  OverlapProbes::Turns turns_;
  std::optional<Suspicion> suspicion_;
  bool searches_widely_ = false;
  std::optional<double> seconds_;  ///< Of the check that is under way.
  std::vector<Misalignment> news_;
  std::shared_ptr<const Rig> corrected_rig_;
  /// With CUDA, it only marks the end of a check. Last, so that a check ends before the rest goes.
  std::unique_ptr<kernels::SideQueue> marker_;
};

}  // namespace seamline

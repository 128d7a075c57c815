#pragma once

#include <optional>

#include "core/stitch/analysis/gain_solver.h"
#include "kernels/runtime/side_queue.h"
#include "seamline/stereo.h"

namespace seamline {

/// Learns gains, disparities and routes from each frame's strips, beside the drawing of that frame.
///
/// It has two sets of findings: the one in force, which the frames read, and the one being written.
class RigAnalysis {
 public:
  /// `plan` must outlive it.
  RigAnalysis(const Rig& rig, const StitchPlan& plan, const StitchSettings& settings,
              Stream stream);

  /// Call first for each frame. Puts the last study's findings in force, if it has finished or is
  /// to be waited for. True if the seams' geometry has changed.
  bool apply_results(Stream stream);

  /// True if there is anything to learn, and the last study is over.
  [[nodiscard]] bool wants_frame() const { return side_queue_ && !studying_; }
  /// True if the first frame should be given to converge().
  [[nodiscard]] bool wants_to_settle() const { return side_queue_ && !live_ && rounds_ == 0; }

  /// Studies the pictures until the findings have converged, and puts those in force.
  void converge(const kernels::StripPictures& pictures, Stream stream);
  /// The pictures' pixels must stay as they are until wants_frame().
  void start(const kernels::StripPictures& pictures, Stream stream);

  [[nodiscard]] const kernels::PhotometricCorrection* corrections() const {
    return meter_.corrections(in_force_);
  }
  [[nodiscard]] kernels::Pyramid disparities() const;
  [[nodiscard]] const kernels::PathPoint* path() const;
  [[nodiscard]] std::vector<Gain> gains() const { return meter_.gains(in_force_); }

  void continue_from(const RigAnalysis& previous) {
    meter_.continue_from(previous.meter_, previous.in_force_);
  }
  void restart() { must_reset_ = true; }
  void set_live(bool live) { live_ = live; }
  [[nodiscard]] bool is_live() const { return live_; }

 private:
  void analyse(kernels::StripPictures pictures, bool with_route, Stream stream);
  void match(const kernels::StripPictures& pictures, Stream stream);
  void find_route(const kernels::StripPictures& pictures, Stream stream) const;
  void adopt();

  const StitchPlan& plan_;
  bool live_ = false;
  bool metering_;
  int in_force_ = 0;
  int rounds_ = 0;  ///< Of study whose findings have been put in force.
  bool studying_ = false;
  bool must_reset_ = true;
  bool started_ = false;

  GainSolver meter_;

  std::optional<StereoMatcher> matcher_;
  std::array<OwnedPlane, 2> luma_;
  OwnedPlane guesses_;
  OwnedPlane matches_;
  OwnedPyramid sums_;
  std::array<OwnedPyramid, 2> disparities_;

  Array<float> costs_;
  Array<float> dilated_costs_;
  Array<std::int8_t> backpointers_;
  std::array<Array<kernels::PathPoint>, 2> routes_;

  /// Null if there is nothing to learn. Last, so that its work ends before the rest goes.
  std::unique_ptr<kernels::SideQueue> side_queue_;
};

}  // namespace seamline

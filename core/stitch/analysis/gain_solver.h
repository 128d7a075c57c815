#pragma once

#include <vector>

#include "core/stitch/plan/plan.h"

namespace seamline {

/// Keeps each camera's kernels::PhotometricCorrection, in two sets: one in force, and one to write
/// the next in.
class GainSolver {
 public:
  /// `plan` must outlive it.
  GainSolver(const Rig& rig, const StitchPlan& plan, const StitchSettings& settings, Stream stream);

  /// Null if the cameras' light stays as it is.
  [[nodiscard]] const kernels::PhotometricCorrection* corrections(int set) const {
    return in_use_ ? sets_[set].data() : nullptr;
  }
  [[nodiscard]] std::vector<Gain> gains(int set) const;

  /// Has reset() start from another meter's findings.
  void continue_from(const GainSolver& previous, int set);
  /// Has it start from the rig's values again, unless the gains are held.
  void forget();
  void reset(int set, Stream stream);

  /// Writes a set from pictures that have the other.
  void measure(const kernels::StripPictures& pictures, int set, bool settling, Stream stream) const;

 private:
  struct Release {
    Backend backend;
    void operator()(kernels::PhotometricCorrection* memory) const noexcept;
  };

  [[nodiscard]] kernels::PhotometricCorrection* report(int set) const {
    return reports_.get() + set * given_.size();
  }

  const StitchPlan& plan_;
  Exposure mode_;
  int reference_;
  bool in_use_;
  bool vignetting_;  ///< The rig has none, so it is measured.
  std::vector<kernels::PhotometricCorrection> given_;
  std::vector<kernels::PhotometricCorrection> start_;
  bool continued_ = false;

  Array<kernels::PhotometricCorrection> uploaded_given_;
  std::array<Array<kernels::PhotometricCorrection>, 2> sets_;
  std::unique_ptr<kernels::PhotometricCorrection, Release>
      reports_;  ///< Both sets, in host memory.
  OwnedPlane samples_;
  Array<kernels::OverlapStats> overlaps_;
};

}  // namespace seamline

#pragma once

#include <vector>

#include "core/stitch/plan/plan.h"

namespace seamline {

/// Keeps each camera's kernels::Light, in two sets: one in force, and one to write the next in.
class LightMeter {
 public:
  /// `plan` must outlive it.
  LightMeter(const Rig& rig, const Plan& plan, const StitchSettings& settings, Stream stream);

  /// Null if the cameras' light stays as it is.
  [[nodiscard]] const kernels::Light* lights(int set) const {
    return in_use_ ? sets_[set].data() : nullptr;
  }
  [[nodiscard]] std::vector<Gain> gains(int set) const;

  /// Has reset() start from another meter's findings.
  void continue_from(const LightMeter& previous, int set);
  /// Has it start from the rig's values again, unless the gains are held.
  void forget();
  void reset(int set, Stream stream);

  /// Writes a set from pictures that have the other.
  void measure(const kernels::StripPictures& pictures, int set, bool settling, Stream stream) const;

 private:
  struct Release {
    Backend backend;
    void operator()(kernels::Light* memory) const noexcept;
  };

  [[nodiscard]] kernels::Light* report(int set) const {
    return reports_.get() + set * given_.size();
  }

  const Plan& plan_;
  Exposure mode_;
  int reference_;
  bool in_use_;
  bool vignetting_;  ///< The rig has none, so it is measured.
  std::vector<kernels::Light> given_;
  std::vector<kernels::Light> start_;
  bool continued_ = false;

  Array<kernels::Light> uploaded_given_;
  std::array<Array<kernels::Light>, 2> sets_;
  std::unique_ptr<kernels::Light, Release> reports_;  ///< Both sets, in host memory.
  OwnedPlane samples_;
  Array<kernels::LightVerdict> verdicts_;
};

}  // namespace seamline

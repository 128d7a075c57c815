#pragma once

#include "core/stitch/analysis/results.h"
#include "core/stitch/plan/plan.h"

namespace seamline {

/// Finds the disparity between two cameras everywhere along their seam.
class ParallaxMatcher {
 public:
  /// `plan` must outlive it, and have disparities and a seam.
  explicit ParallaxMatcher(const StitchPlan& plan);

  /// With no planes until there is a result.
  [[nodiscard]] kernels::Pyramid disparities() const;

  /// The pictures have the disparities in force. Returns the new ones. A first round must search
  /// all rows.
  kernels::Pyramid analyse(const kernels::StripPictures& pictures, const AnalysedFrame& frame,
                           Stream stream);
  bool apply() { return results_.apply(); }

  void continue_from(const ParallaxMatcher& previous, Stream stream);
  void forget() {
    results_.clear();
    has_matches_ = false;
  }

 private:
  void guess(const kernels::StripPictures& pictures, const kernels::DueRows& rows, Stream stream);

  const StitchPlan& plan_;
  std::array<OwnedPlane, 2> luma_;
  OwnedPlane guesses_;
  OwnedPlane matches_;
  bool has_matches_ = false;
  OwnedPyramid sums_;
  Results<OwnedPyramid> results_;
};

}  // namespace seamline

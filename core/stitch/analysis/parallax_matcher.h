#pragma once

#include "core/stitch/analysis/results.h"
#include "core/stitch/plan/plan.h"
#include "seamline/stereo.h"

namespace seamline {

/// Finds the disparity between two cameras everywhere along their seam.
class ParallaxMatcher {
 public:
  /// `plan` must outlive it, and have disparities and a seam.
  explicit ParallaxMatcher(const StitchPlan& plan);

  /// With no planes until there is a result.
  [[nodiscard]] kernels::Pyramid disparities() const;

  /// The pictures have the disparities in force. Returns the new ones.
  kernels::Pyramid analyse(const kernels::StripPictures& pictures, const AnalysedFrame& frame,
                           Stream stream);
  bool apply() { return results_.apply(); }

  void continue_from(const ParallaxMatcher& previous, Stream stream);
  void forget() { results_.clear(); }

 private:
  struct Result {
    OwnedPyramid disparities;
    OwnedPlane matches;
    bool has_matches = false;
  };

  const StitchPlan& plan_;
  StereoMatcher matcher_;
  std::array<OwnedPlane, 2> luma_;
  OwnedPlane guesses_;
  OwnedPyramid sums_;
  Results<Result> results_;
};

}  // namespace seamline

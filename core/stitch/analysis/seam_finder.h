#pragma once

#include "core/stitch/analysis/results.h"
#include "core/stitch/plan/plan.h"

namespace seamline {

/// Finds each seam's path, around whatever its cameras disagree on.
class SeamFinder {
 public:
  /// `plan` must outlive it, and have lines.
  explicit SeamFinder(const StitchPlan& plan);

  /// A point for each of the plan's lines, in the back end's memory. Null until there is a result.
  [[nodiscard]] const kernels::PathPoint* path() const;

  void analyse(const kernels::StripPictures& pictures, const AnalysedFrame& frame, Stream stream);
  bool apply() { return results_.apply(); }

  void continue_from(const SeamFinder& previous, Stream stream);
  void forget() { results_.clear(); }

 private:
  const StripAtlas& atlas_;
  Array<float> costs_;
  Array<float> dilated_costs_;
  Array<std::int8_t> backpointers_;
  Results<Array<kernels::PathPoint>> results_;
};

}  // namespace seamline

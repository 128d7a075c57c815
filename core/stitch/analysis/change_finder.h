#pragma once

#include "core/stitch/analysis/results.h"
#include "core/stitch/plan/strip_atlas.h"

namespace seamline {

/// Picks the rows of the strips in which a round looks for parallax and seams: those where the
/// cameras' disagreement has changed, and the rest in turn.
class ChangeFinder {
 public:
  /// `atlas` must have a seam.
  ChangeFinder(const StripAtlas& atlas, Stream stream);

  /// Sets the frame's rows. All are searched in a first round, and while it converges.
  void analyse(const kernels::StripPictures& pictures, AnalysedFrame& frame, Stream stream);
  bool apply() { return results_.apply(); }
  /// Where the results of the last round that was applied differ from those before.
  [[nodiscard]] kernels::DueRows changed_rows() const;

  void forget() { results_.clear(); }

 private:
  struct Result {
    Array<int> rounds;
    kernels::DueRows rows;
  };

  int sections_;
  int round_ = 0;
  double first_seconds_ = 0;  ///< Of the turns.
  OwnedPlane cells_;
  OwnedPlane squares_;
  Array<int> searched_;
  Results<Result> results_;
};

}  // namespace seamline

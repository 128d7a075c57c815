#include "core/stitch/analysis/seam_finder.h"

namespace seamline {

SeamFinder::SeamFinder(const StitchPlan& plan) : atlas_(plan.atlas) {
  const std::size_t cells = atlas_.lines.size() * kernels::path_offsets;
  costs_ = {cells, plan.backend};
  dilated_costs_ = {cells, plan.backend};
  backpointers_ = {2 * cells, plan.backend};
  for (auto& path : results_.both()) path = {atlas_.lines.size(), plan.backend};
}

const kernels::PathPoint* SeamFinder::path() const {
  return results_.in_force() != nullptr ? results_.in_force()->data() : nullptr;
}

void SeamFinder::analyse(const kernels::StripPictures& pictures, const AnalysedFrame& frame,
                         Stream stream) {
  const kernels::Strip* strips = atlas_.strips.data();
  const kernels::PathLine* lines = atlas_.lines.data();
  const kernels::PathPoint* before = frame.converging ? nullptr : path();
  const kernels::PlaneView cells{nullptr, 0, kernels::path_offsets, atlas_.line_count()};
  launch_over(cells, kernels::DisagreementStep{pictures, lines, costs_.data(), frame.searched},
              stream);
  launch_over(cells,
              kernels::DilateCost{strips, lines, costs_.data(), before, dilated_costs_.data()},
              stream);
  launch(kernels::SeamTeamJob{atlas_.strip_count(),
                              kernels::FindSeamPath{
                                  strips, lines, dilated_costs_.data(), backpointers_.data(),
                                  results_.next(frame.seconds).data(), before, frame.changed}},
         stream);
}

void SeamFinder::continue_from(const SeamFinder& previous, Stream stream) {
  if (previous.path() == nullptr) return;
  kernels::PathPoint* ours = results_.next(previous.results_.seconds().value_or(0)).data();
  if (&previous.atlas_ == &atlas_) {
    copy_bytes(previous.path(), ours, atlas_.lines.size() * sizeof(kernels::PathPoint), stream);
  } else {
    const kernels::CarryPath carry{{previous.atlas_.strips.data(), previous.atlas_.strip_count()},
                                   previous.path(),
                                   atlas_.strips.data(),
                                   atlas_.lines.data(),
                                   ours};
    launch(kernels::SeamStepJob{atlas_.line_count(), 1, 1, carry}, stream);
  }
  results_.apply();
}

}  // namespace seamline

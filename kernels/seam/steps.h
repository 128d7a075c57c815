// Runs the seams' steps, which are written once for both back ends.
#pragma once

#include <variant>

#include "kernels/seam/bands.h"
#include "kernels/seam/carry_over.h"
#include "kernels/seam/changes.h"
#include "kernels/seam/cull.h"
#include "kernels/seam/exposure.h"
#include "kernels/seam/parallax.h"

namespace seamline::kernels {

/// The rows of a plane of cells that lie within `margin` pixels of rows that are due.
struct DueCells {
  DueRows rows{};
  int size = 1;
  int margin = 0;

  [[nodiscard]] SEAMLINE_HOST_DEVICE bool has_row(int row) const {
    return rows.has_any(row * size - margin, (row + 1) * size - 1 + margin);
  }
};

/// Calls step(x, y, layer) for each point of a box, in any order.
struct SeamStepJob {
  int width;
  int height;
  int layers;
  std::variant<MeasurePatches, CullStep, GeometryStep, DifferenceStep, PyramidDown, BandStep,
               SampleOverlapGains, StripLumaStep, RefineMatch, SupportStep, PushPull,
               DisagreementStep, DilateCost, CarryDisparities, CarryPath, SampleRims,
               SampleDisagreement, PickSections, MarkStaleNodes>
      step;
  DueCells due{};
};
void run(const SeamStepJob& job, Cpu target);
void run(const SeamStepJob& job, Cuda target);

/// Calls work(team, index, shared) in every member of each team: a block of a GPU's threads, or one
/// of the CPU's. All members must make the same calls to the team, and each waits for the others:
///
/// - team.each(count, visit) shares out visit(0) to visit(count - 1).
/// - team.in_turn<n>(steps, visit) shares out visit(step, 0) to visit(step, n - 1), step by step.
/// - team.fetch(count, to, from) fills `to`, which is shared, with the 16 bytes at each from(i).
/// - team.sum<n>(count, add) shares out add(i, sums) and gives all the n totals, in a fixed order.
struct SeamTeamJob {
  int teams;
  std::variant<ReduceOverlapGains, SolveGains, FindSeamPath, ReduceRims> work;
};
void run(const SeamTeamJob& job, Cpu target);
void run(const SeamTeamJob& job, Cuda target);

}  // namespace seamline::kernels

// Runs the seams' steps, which are written once for both back ends.
#pragma once

#include <variant>

#include "kernels/seam/bands.h"
#include "kernels/seam/carry_over.h"
#include "kernels/seam/cull.h"
#include "kernels/seam/exposure.h"
#include "kernels/seam/parallax.h"

namespace seamline::kernels {

/// Calls step(x, y, layer) for each point of a box, in any order.
struct SeamStepJob {
  int width;
  int height;
  int layers;
  std::variant<CullStep, GeometryStep, DifferenceStep, PyramidDown, BandStep, SampleOverlapGains,
               StripLumaStep, RefineMatch, SupportStep, PushPull, DisagreementStep, DilateCost,
               CarryDisparities, CarryPath, SampleRims>
      step;
};
void run(const SeamStepJob& job, Cpu target);
void run(const SeamStepJob& job, Cuda target);

/// Calls work(team, index, shared) in every member of each team: a block of a GPU's threads, or one
/// of the CPU's. All members must make the same calls to the team, and each waits for the others:
///
/// - team.each(count, visit) shares out visit(0) to visit(count - 1).
/// - team.sum<n>(count, add) shares out add(i, sums) and gives all the n totals, in a fixed order.
struct SeamTeamJob {
  int teams;
  std::variant<ReduceOverlapGains, SolveGains, FindSeamPath, ReduceRims> work;
};
void run(const SeamTeamJob& job, Cpu target);
void run(const SeamTeamJob& job, Cuda target);

}  // namespace seamline::kernels

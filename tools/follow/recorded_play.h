// `--follow` for recordings: a first pass finds the play, and each view's whole path is solved.
#pragma once

#include <deque>

#include "tools/stitch/first_pass.h"
#include "tools/stitch/output_file.h"
#include "tools/stitch/steadying.h"

namespace seamline::stitch {

/// Puts a path in place of the live director, in each output that has `--follow`.
void follow_with_hindsight(const FirstPass& pass, const Rig& rig, const Steadier& steady,
                           std::deque<OutputFile>& outputs);

}  // namespace seamline::stitch

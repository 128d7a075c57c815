// `--follow` for recordings: a first pass finds the play, and each view's whole path is solved.
#pragma once

#include <deque>

#include "tools/stitch/first_pass.h"
#include "tools/stitch/output_file.h"

namespace seamline::stitch {

/// Puts a path in place of the live director, in each output that has `--follow`. `stitch` is the
/// real pass's stitchmask.
void follow_with_hindsight(const FirstPass& pass, const Rig& rig, GstElement* stitch,
                           std::deque<OutputFile>& outputs);

}  // namespace seamline::stitch

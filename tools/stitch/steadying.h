// `--stabilize` and `--horizon-lock`.
#pragma once

#include "tools/stitch/first_pass.h"

namespace seamline::stitch {

/// Has the stitchmask steady its views as the options ask. Recordings are measured by the first
/// pass, and their whole path is solved; other inputs are left to the element.
void steady_views(GstElement* stitch, const Rig& rig, const Options& options,
                  const FirstPass& first_pass, Console& console);

}  // namespace seamline::stitch

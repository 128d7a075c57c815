// `--stabilize` and `--horizon-lock`.
#pragma once

#include "tools/stitch/first_pass.h"

namespace seamline::stitch {

/// Has a stitchmask steady its views. It may be given the real pass's, and that of a first pass.
using Steadier = std::function<void(GstElement*)>;

/// Steadies as the options and the properties of `model` ask. Recordings are measured by the first
/// pass, and their whole path is solved; other inputs are left to the element.
Steadier plan_steadying(GstElement* model, const Rig& rig, const Options& options,
                        const FirstPass& first_pass, Console& console);

}  // namespace seamline::stitch

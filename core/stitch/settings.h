// Checks StitchSettings, and chooses for each `standard`.
#pragma once

#include "seamline/stitcher.h"

namespace seamline {

void check_settings(const StitchSettings& settings, int cameras);

/// Those that belong to the rig. `interpolation` and `view` belong to a view, and are reset.
StitchSettings resolve(StitchSettings settings, const Rig& rig, Backend backend);

Interpolation resolve(Interpolation interpolation, Size size, Backend backend);

}  // namespace seamline

#pragma once

#include <string>

#include "tools/stitch/console.h"
#include "tools/stitch/stitch.h"

namespace seamline::stitch {

/// Has `seamline calibrate` find the cameras' rig, and returns its file: a new one beside the first
/// output.
std::string find_rig(const Options& options, Console& console);

}  // namespace seamline::stitch

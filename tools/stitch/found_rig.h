#pragma once

#include <string>

#include "tools/stitch/console.h"
#include "tools/stitch/stitch.h"

namespace seamline::stitch {

/// The file that holds the cameras' rig: the recording itself, or else a new one beside the first
/// output, from `seamline calibrate`. A pair of Insta360's files is put in the order of its lenses.
std::string find_rig(Options& options, Console& console);

}  // namespace seamline::stitch

#pragma once

#include "seamline/rig.h"

namespace seamline {

/// Whether four cores with AVX2 can stitch this rig with every correction at 30 frames a second. It
/// goes by the rig alone, so that every machine chooses alike and files stitch the same everywhere.
bool cpu_keeps_up_with(const Rig& rig);

}  // namespace seamline

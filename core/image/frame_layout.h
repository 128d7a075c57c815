// Frames as the warp reads and writes them.
#pragma once

#include "kernels/warp/warp.h"
#include "seamline/frame.h"

namespace seamline {

/// Leaves `maps` empty.
kernels::WarpSource source_of(const ConstFrame& frame);

/// Throws for a format that can only be read.
kernels::Destination destination_of(const Frame& frame);

}  // namespace seamline

// The same cameras, told in other terms.
#pragma once

#include "seamline/rig.h"

namespace seamline {

/// The camera whose frames have been scaled to this size.
Camera resized(Camera camera, int width, int height);

/// The rig whose view straight ahead is what this one shows with that look.
Rig turned_to(Rig rig, const Rotation& look);

}  // namespace seamline

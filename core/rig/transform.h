// The same cameras, told in other terms.
#pragma once

#include "seamline/rig.h"

namespace seamline {

/// The camera whose frames have been scaled to this size.
Camera resized(Camera camera, int width, int height);

/// The rig whose view straight ahead is what this one shows with that look. Any ground stays as
/// far below the centre, in the new frame.
Rig turned_to(Rig rig, const Rotation& look);

/// The look that is level if `down` is the way that things fall. It keeps the heading.
Rotation level_look(const std::array<double, 3>& down);

}  // namespace seamline

#pragma once

#include "seamline/plane.h"

namespace seamline {

/// From pixels of one grey byte or three colours to the same in four bytes, the last 255. `words`
/// is an OwnedPlane's, of the source's size.
void widen(const ConstPlane& source, const Plane& words, Stream stream);

}  // namespace seamline

// Flipping 4:2:2 video, whose chroma does not simply move when its pairs of pixels are split.
#pragma once

#include "kernels/operations/flip.h"
#include "seamline/flip.h"

namespace seamline {

using kernels::Storage422;
using kernels::Symmetry;

/// A direction, as the steps that make it.
Symmetry symmetry_of(Flip direction);

/// Flips packed 4:2:2, or a chroma plane of planar 4:2:2, from a picture `width` pixels wide.
/// Packed planes have two-byte elements and an even width. The planes share no byte.
void flip_422(const ConstPlane& source, const Plane& destination, int width, Storage422 storage,
              Flip direction, Stream stream);

}  // namespace seamline

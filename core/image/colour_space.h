// The matrices between a frame's samples and R'G'B' from 0 to 1.
#pragma once

#include "kernels/warp/colour.h"
#include "seamline/frame.h"
#include "seamline/rig.h"

namespace seamline {

/// From samples as the kernels read them.
kernels::Affine to_rgb(const FrameFormat& format);
/// To values as the kernels store them.
kernels::Affine from_rgb(const FrameFormat& format);

/// Of luma or a channel of RGB, in levels of 8 bits.
kernels::Float2 black_and_white(const FrameFormat& format);

/// `first`, and then `second`.
kernels::Affine chain(const kernels::Affine& first, const kernels::Affine& second);

/// What undoes the exposure, cast and vignetting that the rig gives for a camera.
kernels::PhotometricCorrection correction_of(const Camera& camera);
/// True if that changes nothing that anyone could see.
bool is_neutral(const Colour& colour);

/// From R'G'B' to its brightness in a hue that tells one camera from its neighbours.
kernels::Affine tint_of(int camera);

}  // namespace seamline

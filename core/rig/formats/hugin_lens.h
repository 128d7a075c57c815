#pragma once

#include "core/rig/formats/panotools_script.h"
#include "seamline/rig.h"

namespace seamline::formats {

/// A lens that Hugin can hold: one focal length, and no distortion but a, b and c.
struct HuginLens {
  const LensType* type = nullptr;
  Lens lens;
  double fov = 0;
  double error = 0;  ///< The most that it moves a pixel of the picture by.
};

/// Of Hugin's lenses, the nearest to the camera's.
HuginLens nearest_hugin_lens(const Camera& camera);

}  // namespace seamline::formats

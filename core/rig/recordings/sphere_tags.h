// What a file says of the panorama that it holds, in any of the forms that players read.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "seamline/rig.h"

namespace seamline::recordings {

/// Where the left eye is in a frame.
enum class LeftEye { whole, top, bottom, left, right, unknown };

struct SphereTags {
  std::string projection = "equirectangular";
  Box area{0, 0, 1, 1};  ///< What an eye's picture covers, in fractions of the whole panorama.
  Rotation pose;         ///< Of the whole panorama's middle.
  LeftEye left_eye = LeftEye::whole;
  std::string damage;  ///< Why the tags cannot be used; empty if they can.
};

/// Sets the area from the body of Spherical Video V2's `equi` box, which Matroska holds too.
void read_equi_bounds(std::string_view equi, SphereTags& tags);
/// V2's angles each turn the sphere counter-clockwise about up, right and backwards.
Rotation pose_of_v2(double yaw, double pitch, double roll);

/// Spherical Video V1's XML, or XMP. Nothing unless it tells of a panorama.
std::optional<SphereTags> parse_sphere_xml(std::string_view xml);

/// One camera, whose frames of this size are the panorama. Throws unless that is equirectangular.
Rig rig_of_sphere(const SphereTags& tags, int width, int height);

}  // namespace seamline::recordings

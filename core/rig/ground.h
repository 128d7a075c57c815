// A rig that looks at the ground. Places on the ground are metres to the right and forward of the
// point under the rig's centre.
#pragma once

#include <optional>

#include "kernels/geometry/vector.h"
#include "seamline/rig.h"

namespace seamline {

/// A camera with no position is at the rig's centre.
inline kernels::Double3 camera_position(const Camera& camera) {
  const auto [x, y, z] = camera.position.value_or(std::array<double, 3>{});
  return {x, y, z};
}

/// The unit direction from the rig's centre to a place.
inline kernels::Double3 direction_to(const Point& place, double ground) {
  return normalised(kernels::Double3{place.x, ground, place.y});
}

/// None at the horizon, or above it.
inline std::optional<Point> place_toward(const kernels::Double3& direction, double ground) {
  if (!(direction.y > 1e-9)) return std::nullopt;
  return Point{direction.x * ground / direction.y, direction.z * ground / direction.y};
}

/// True if the rig has `ground`, and a camera is so far from the centre, against its height, that
/// the cameras see whatever stands on the ground from different sides: a vehicle, and not a mast.
bool is_spread_out(const Rig& rig);

/// The least and the greatest corner of the part of the ground that the rig's field takes. None
/// without a field, or if that reaches the horizon.
std::optional<std::array<Point, 2>> field_on_ground(const Rig& rig);

/// The metres across a top-down view of the rig that is given no span.
double usual_span(const Rig& rig);

/// Throws unless the rig's ground, its body and its cameras' positions suit each other.
void check_ground(const Rig& rig);

}  // namespace seamline

// The parts of a rig, from cameras that have been placed over the ground.
#pragma once

#include <optional>
#include <vector>

#include "kernels/geometry/outline.h"
#include "seamline/rig.h"

namespace seamline::calibration {

/// The points' own origin, if that is among the cameras. Otherwise the cameras' middle.
Point centre_among(const std::vector<Camera>& cameras);

/// The cameras under a centre that is over `centre`, at their mean height.
Rig rig_over(std::vector<Camera> cameras, const Point& centre);

/// A vehicle's ends reach a little past its front and rear cameras, where its sides seldom reach
/// past those on its mirrors. None if the cameras have no vehicle between them.
std::optional<std::vector<Point>> body_with_bumpers(const Rig& rig);

/// The old rig's field, where the first camera has it.
std::vector<Bearing> field_in(const Rig& rig, const Rig& old);

/// A map that holds all of the area, with a margin.
Output fitting_map(const kernels::Bounds& area, const Point& centre,
                   const std::vector<Camera>& cameras);

}  // namespace seamline::calibration

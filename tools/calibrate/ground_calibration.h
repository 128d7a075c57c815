// `--ground`: from points on the ground and the cameras' pictures to a rig that looks at the
// ground.
#pragma once

#include "tools/calibrate/calibration.h"
#include "tools/calibrate/ground_points.h"

namespace seamline::calibration {

struct GroundSettings {
  std::string file;  ///< Of the points, for messages.
  std::vector<GroundPoint> points;
  /// The cameras, of which all but the poses is known. If their files leave the lens model open,
  /// they come once as fisheyes and once as pinholes.
  std::vector<std::vector<Camera>> lenses;
  std::optional<Rig> old;  ///< Gives the body, the field and the output.
  std::function<void(const std::string&)> tell;
};

struct GroundError {
  int points = 0;
  double metres = 0;  ///< The mean over them, on the ground.
};

struct GroundCalibration {
  Rig rig;
  Point centre;                          ///< The place under the rig's centre, as the points count.
  std::vector<GroundError> cameras;      ///< Between the points and where their pixels lie.
  std::map<Pair, GroundError> overlaps;  ///< Between the two cameras' pictures.
  std::vector<std::string> warnings;
};

/// A point that does not fit is left out, with a warning. Throws if it cannot tell which that is.
GroundCalibration calibrate_on_ground(const std::vector<Footage>& inputs,
                                      const GroundSettings& settings);

}  // namespace seamline::calibration

#pragma once

#include <functional>
#include <string>

#include "tools/calibrate/pictures.h"

namespace seamline::calibration {

/// Each input's frames: grey, at the working size, and of the same moments.
struct Footage {
  cv::Size size;  ///< Before they were shrunk.
  std::vector<cv::Mat> frames;
  /// Clockwise, that the frames need to be shown upright, by a rotation tag or EXIF orientation.
  int quarter_turns = 0;
};

struct Settings {
  std::string model;  ///< A hint: "rectilinear" or "equidistant", or empty.
  double fov = 0;     ///< A hint, in degrees across; or 0.
  bool level = true;
  bool for_hugin = false;      ///< Use only lenses that a .pto can hold.
  std::optional<Rig> old;      ///< A rig to refine.
  std::vector<Camera> lenses;  ///< Cameras of which all but the rotations is known, or none.
  std::function<void(const std::string&)> tell;  ///< Takes a sentence at each step.

  [[nodiscard]] bool has_lenses() const { return old || !lenses.empty(); }
};

struct PairError {
  Pair cameras;
  std::size_t points = 0;
  double degrees = 0;  ///< The mean over them.
};

struct Calibration {
  Rig rig;
  std::vector<PairError> errors;
};

/// The field of view across a camera's circle, or the width of its frames as they are stored.
double degrees_across(const Camera& camera);

/// Throws, and says why, if two inputs show one picture, if some cameras cannot be connected to the
/// rest, or if the pictures contradict the lenses that the settings give.
Calibration calibrate(const std::vector<Footage>& inputs, const Settings& settings);

}  // namespace seamline::calibration

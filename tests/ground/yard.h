// A vehicle in a yard, ray-traced by code that shares nothing with the library.
#pragma once

#include "tests/core/reference_stitch.h"

namespace seamline::test {

/// Four fisheyes on the sides of a car of 2 x 4.4 m, and a map of 12 m.
Rig car_rig(int width, int map_side);

struct Yard {
  /// The shortest wave in the ground's pattern, in metres.
  double finest = 0.8;
  bool has_car = true;  ///< It is magenta, as nothing else is.
  double wall = 0;      ///< Metres to a wall on the right, 3 m high; 0 for none.
  double driven = 0;    ///< Metres that the rig has gone forward.
  double heading = 0;   ///< Degrees that it has turned to the right.

  [[nodiscard]] Triple ground_at(double right, double forward) const;
  /// What a ray from a point of the rig shows.
  [[nodiscard]] Triple seen(const Rig& rig, const Triple& from, const Triple& ray) const;
  /// RGBA, through equidistant lenses, each brightened by its gain if it has one.
  [[nodiscard]] std::vector<Picture> film(const Rig& rig,
                                          const std::vector<double>& gains = {}) const;
  /// The true map.
  [[nodiscard]] Picture map(Size size, double span, double yaw = 0) const;
};

/// The place that a pixel of a map shows.
Point place_on_map(Size size, double span, double yaw, double x, double y);

/// The pixel of an equidistant camera that shows a place.
Point pixel_showing(const Rig& rig, int camera, const Point& place);

/// Over the pixels that `drawn` covers.
struct Likeness {
  double psnr;
  double covered;  ///< Their share of the picture.
};
Likeness likeness_of(const Picture& drawn, const Picture& truth);

}  // namespace seamline::test

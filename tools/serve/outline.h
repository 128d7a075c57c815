// Where things lie on the console's panorama.
#pragma once

#include <vector>

#include "seamline/stitcher.h"

namespace seamline::serve {

/// A level equirectangular picture of all that a rig's cameras see. Stitching it takes `framing`
/// and `drawn`, of which it is the rows from `first_row` on.
struct PanoramaWindow {
  PanoramaWindow(const Rig& rig, int widest);

  /// Degrees at the top edge of a row of the drawn picture.
  [[nodiscard]] double pitch_at(int row) const {
    return (drawn.height / 2.0 - row) * framing.look.fov / drawn.width;
  }

  Framing framing;
  Size drawn;
  int first_row = 0;
  int rows = 0;
};

/// Directions round the edge of a view, each within half a turn of its look.
std::vector<Bearing> outline_of(const Output& output, const Look& look, Size size);

/// A projection that cannot reach its limit is of no use near it.
double widest_useful_fov(const Output& output);

}  // namespace seamline::serve

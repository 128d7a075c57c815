#pragma once

#include <vector>

#include "core/stitch/plan/footprint.h"
#include "kernels/seam/seam_map.h"

namespace seamline {

/// Where the cameras meet. It depends on the rig alone, and not on the output.
///
/// Of two cameras, a direction belongs to the one that has it further from its edge; on the ground,
/// to the one that sees it in more detail, unless its edge is near. The seams are
/// kept for each pair, so those of any set of live cameras follow at once.
class Seams {
 public:
  struct Neighbour {
    int camera;
    /// For each node of our grid. Our weight is 0 from -width / 2 to the seam, and that distance is
    /// stretched to get there at our edge where an overlap is too narrow for the feather.
    std::vector<kernels::SeamDistance> seam_distances;
  };

  /// `width` is the radians to feather over.
  Seams(const std::vector<Footprint>& cameras, double width);

  /// The cameras that take anything from this one.
  [[nodiscard]] const std::vector<Neighbour>& neighbours_of(int camera) const {
    return neighbours_[camera];
  }
  /// Null if `theirs` is none of those.
  [[nodiscard]] const Neighbour* neighbour(int ours, int theirs) const;

 private:
  std::vector<std::vector<Neighbour>> neighbours_;
};

}  // namespace seamline

// Where the strips of kernels/seam/strips.h lie, on the sphere and in their atlas.
#pragma once

#include <vector>

#include "core/stitch/plan/seam_parameters.h"
#include "core/stitch/plan/seams.h"
#include "kernels/seam/seam_path.h"

namespace seamline {

/// A stretch of the overlap of two cameras, near their seam, that matters to the panorama.
struct Overlap {
  std::array<int, 2> cameras;
  Double3 pole;
  Double3 front;
  Double3 crossing;   ///< From where the first camera looks to where the second does.
  Double2 latitudes;  ///< The least and the greatest.
  double length;      ///< In radians of longitude, with `front` in the middle.
  bool on_seam;
  bool sideways;
};

/// At most two for each pair of cameras, and those on a seam first. With `by_baseline`, their poles
/// follow the cameras' positions where the rig has them.
std::vector<Overlap> find_overlaps(const Rig& rig, const std::vector<Footprint>& cameras,
                                   const Seams& seams, double correction_radius, bool by_baseline);

struct StripLayout {
  StripLayout() = default;
  StripLayout(const std::vector<Overlap>& overlaps, const SeamParameters& parameters);

  /// Also tells each strip which are its own.
  std::vector<kernels::PathLine> lay_path_lines(const std::vector<Footprint>& cameras,
                                                const Seams& seams,
                                                const SeamParameters& parameters);

  std::vector<kernels::Strip> strips;
  std::vector<std::uint16_t> strip_of_tile_row;
  int width = 0;
  int height = 0;
  int seam_height = 0;  ///< Of the strips that are on a seam.
};

}  // namespace seamline

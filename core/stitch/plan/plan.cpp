#include "core/stitch/plan/plan.h"

#include <algorithm>
#include <bit>

namespace seamline {

StitchPlan::StitchPlan(const Rig& rig, const StitchSettings& settings, double output_pixel,
                       Stream stream)
    : cameras(footprints_of(rig)),
      parameters(settings, cameras, output_pixel),
      seams(cameras, parameters.feather),
      tiled_cameras(cameras, stream) {
  if (!parameters.has_strips) return;
  const auto overlaps =
      find_overlaps(rig, cameras, seams, parameters.correction_radius, parameters.disparities > 0);
  // This bounds the time and memory that the seams take, however many cameras there are.
  constexpr int most_pixels = 5 << 20;
  constexpr int longest_side = 16384;
  const double feather = parameters.feather;
  double coarsening = 1;
  for (int tries = 0; tries < 20; ++tries) {
    layout = StripLayout(overlaps, parameters);
    if (layout.width <= longest_side && layout.height <= longest_side &&
        layout.width * layout.height <= most_pixels) {
      break;
    }
    parameters = SeamParameters(settings, cameras, output_pixel, coarsening *= 1.2);
  }
  if (parameters.feather != feather) seams = Seams(cameras, parameters.feather);
  if (parameters.path_range > 0) {
    const auto laid = layout.lay_path_lines(cameras, seams, parameters);
    line_count = static_cast<int>(laid.size());
    lines = {laid, stream};
  }
  strips = {layout.strips, stream};
  strip_of_tile_row = {layout.strip_of_tile_row, stream};
}

Tiling StitchPlan::tile_strips(Stream stream) const {
  double detail = 0;
  for (const Footprint& camera : cameras) {
    detail = std::max(detail, camera.model().pixels_per_radian());
  }
  Tiling tiling(2 * layout.width, layout.height, tiled_cameras,
                0.05 * std::max(detail * layout.strips[0].step.x, 1.0), stream.backend());
  tiling.build(kernels::StripRays{atlas()}, stream);
  return tiling;
}

OwnedPyramid::OwnedPyramid(int width, int height, int first_cell, int count, int element_size,
                           Backend backend)
    : view_{{}, height > 0 ? count : 0, std::countr_zero<unsigned>(first_cell)} {
  for (int i = 0; i < view_.count; ++i) {
    const int cell = first_cell << i;
    planes_.emplace_back(kernels::divide_up(width, cell), height / cell, element_size, backend);
    view_.planes[i] = view_of(planes_.back().view());
  }
}

void OwnedPyramid::reduce(const kernels::Atlas& atlas, Stream stream) const {
  for (int i = 1; i < view_.count; ++i) {
    launch_over(view_.planes[i],
                kernels::PyramidDown{atlas, view_.planes[i - 1], view_.planes[i],
                                     view_.first_level + i - 1},
                stream);
  }
}

}  // namespace seamline

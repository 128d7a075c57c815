#include "core/stitch/plan/strip_atlas.h"

#include <bit>
#include <utility>

namespace seamline {

StripAtlas::StripAtlas(StripLayout layout, const std::vector<kernels::PathLine>& path_lines,
                       Stream stream)
    : layout(std::move(layout)),
      strips(this->layout.strips, stream),
      strip_of_tile_row(this->layout.strip_of_tile_row, stream),
      lines(path_lines, stream) {}

OwnedPyramid::OwnedPyramid(int width, int height, int first_cell, int count, int element_size,
                           Backend backend)
    : view_{{}, height > 0 ? count : 0, std::countr_zero<unsigned>(first_cell)} {
  for (int i = 0; i < view_.count; ++i) {
    const int cell = first_cell << i;
    planes_.emplace_back(kernels::divide_up(width, cell), height / cell, element_size, backend);
    view_.planes[i] = view_of(planes_.back().view());
  }
}

void OwnedPyramid::reduce(const kernels::Atlas& atlas, int first, int end, Stream stream,
                          const kernels::DueCells& changed) const {
  for (int i = first; i < end; ++i) {
    const int cell = 1 << (view_.first_level + i);
    launch_over(view_.planes[i],
                kernels::PyramidDown{atlas, view_.planes[i - 1], view_.planes[i],
                                     view_.first_level + i - 1},
                stream, {changed.rows, cell, changed.margin + cell});
  }
}

}  // namespace seamline

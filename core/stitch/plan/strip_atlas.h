#pragma once

#include <vector>

#include "core/runtime/backend.h"
#include "core/stitch/plan/strip_layout.h"
#include "kernels/seam/steps.h"

namespace seamline {

/// A StripLayout, and a copy of it in a back end's memory.
struct StripAtlas {
  StripAtlas() = default;
  StripAtlas(StripLayout layout, const std::vector<kernels::PathLine>& path_lines, Stream stream);

  [[nodiscard]] kernels::Atlas view() const {
    return {strips.data(), strip_of_tile_row.data(), layout.width};
  }
  [[nodiscard]] int strip_count() const { return static_cast<int>(layout.strips.size()); }
  [[nodiscard]] int line_count() const { return static_cast<int>(lines.size()); }

  StripLayout layout;
  Array<kernels::Strip> strips;
  Array<std::uint16_t> strip_of_tile_row;
  Array<kernels::PathLine> lines;
};

/// Planes of cells over the first rows of an atlas.
class OwnedPyramid {
 public:
  OwnedPyramid() = default;
  OwnedPyramid(int width, int height, int first_cell, int count, int element_size, Backend backend);

  [[nodiscard]] const kernels::Pyramid& view() const { return view_; }
  /// Makes each plane from `first` up to `end` from the one before it, for elements of Float4. Only
  /// the `changed` cells of the first plane may differ from last time.
  void reduce(const kernels::Atlas& atlas, int first, int end, Stream stream,
              const kernels::DueCells& changed = {}) const;

 private:
  std::vector<OwnedPlane> planes_;
  kernels::Pyramid view_{};
};

/// Runs a step for each element of a plane.
template <class Step>
void launch_over(const kernels::PlaneView& plane, const Step& step, Stream stream,
                 const kernels::DueCells& due = {}) {
  launch(kernels::SeamStepJob{plane.width, plane.height, 1, step, due}, stream);
}

}  // namespace seamline

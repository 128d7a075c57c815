#pragma once

#include <bitset>
#include <vector>

#include "core/runtime/backend.h"
#include "core/stitch/plan/strip_layout.h"
#include "core/stitch/render/tiling.h"
#include "kernels/seam/steps.h"

namespace seamline {

using CameraSet = std::bitset<max_cameras>;

/// All that a stitch needs which depends neither on the pictures nor on where the output looks.
struct StitchPlan {
  /// `settings` are resolved, and `output_pixel` is in radians.
  StitchPlan(const Rig& rig, const StitchSettings& settings, double output_pixel, Stream stream);

  [[nodiscard]] kernels::Atlas atlas() const {
    return {strips.data(), strip_of_tile_row.data(), layout.width};
  }

  /// Draws all the strips' first cameras, and beside them all second ones.
  [[nodiscard]] Tiling tile_strips(Stream stream) const;

  std::vector<Footprint> cameras;
  SeamParameters parameters;
  Seams seams;
  StripLayout layout;
  int line_count = 0;

  // In the back end's memory.
  TiledCameras tiled_cameras;
  Array<kernels::Strip> strips;
  Array<std::uint16_t> strip_of_tile_row;
  Array<kernels::PathLine> lines;
};

/// Planes of cells over the first rows of a plan's atlas.
class OwnedPyramid {
 public:
  OwnedPyramid() = default;
  OwnedPyramid(int width, int height, int first_cell, int count, int element_size, Backend backend);

  [[nodiscard]] const kernels::Pyramid& view() const { return view_; }
  /// Makes every later plane from the first, for elements of Float4.
  void reduce(const kernels::Atlas& atlas, Stream stream) const;

 private:
  std::vector<OwnedPlane> planes_;
  kernels::Pyramid view_{};
};

/// Runs a step for each element of a plane.
template <class Step>
void launch_over(const kernels::PlaneView& plane, const Step& step, Stream stream) {
  launch(kernels::SeamStepJob{plane.width, plane.height, 1, step}, stream);
}

}  // namespace seamline

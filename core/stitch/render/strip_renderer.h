#pragma once

#include "core/stitch/render/tile_renderer.h"

namespace seamline {

/// Draws all the strips' first cameras, and beside them all second ones.
class StripRenderer {
 public:
  /// `plan` and `atlas`, which has strips, must outlive it. It keeps so many pictures.
  StripRenderer(const StitchPlan& plan, const StripAtlas& atlas, const SeamParameters& parameters,
                int pictures, Stream stream);

  /// The result has neither corrections nor disparities.
  kernels::StripPictures draw(CameraPyramid& cameras, const CameraSet& live, int picture,
                              Stream stream);

 private:
  const StripAtlas& atlas_;
  double source_pixel_;
  TileRenderer renderer_;
  std::vector<kernels::FloatBounds> parts_;
  std::vector<OwnedFrame> pictures_;
  std::optional<CameraSet> culled_for_;
};

}  // namespace seamline

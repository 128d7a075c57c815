#pragma once

#include <functional>

#include "core/stitch/render/camera_pyramid.h"

namespace seamline {

/// Draws a picture from the cameras, tile by tile: a view, or the strips.
class TileRenderer {
 public:
  struct Style {
    bool bicubic = false;
    /// Changes each camera's R'G'B'. May be empty.
    std::function<kernels::Affine(int)> tint;
  };

  /// `rig` must outlive it.
  TileRenderer(const Rig& rig, Tiling tiling, Style style, Backend backend);

  /// Lays the tiles anew, for a picture of the same size. They must be culled before a draw.
  void set_view(const kernels::Panorama& panorama, Stream stream);

  /// Leaves only the live cameras in the tiles, each filling in for the others where it can, and of
  /// those only what the seams let show. `maps` is in the back end's memory.
  void cull(const CameraSet& live, const kernels::CorrectionMaps* maps,
            const kernels::Blending& blending, double corrected_within,
            const kernels::SourceLadder& ladder, Stream stream);

  /// `sources` are `inputs` as the warp reads them, in the ladder's order. They need maps unless
  /// all weigh the same. `coarse_shifts` is kernels::WarpJob's.
  void draw(Inputs inputs, std::span<const kernels::WarpSource> sources,
            const kernels::PhotometricCorrection* corrections, bool coarse_shifts,
            const Frame& output, Stream stream);

  /// With every camera.
  [[nodiscard]] const Tiling& tiling() const { return tiling_; }
  [[nodiscard]] kernels::Tiles culled_tiles() const;

 private:
  /// The inputs' formats, and then the output's.
  using Formats = std::array<std::optional<FrameFormat>, max_cameras + 1>;

  void update_colours(Inputs inputs, const FrameFormat& output, Stream stream);

  const Rig& rig_;
  Style style_;
  Tiling tiling_;
  Array<kernels::Patch> culled_;
  Array<kernels::Float2> ranges_;
  kernels::Blending blending_{};
  std::unique_ptr<kernels::Warper> warper_;

  Formats formats_;
  Array<kernels::CameraColour> colours_;
  std::optional<kernels::CameraColour> common_colour_;
  bool direct_ = false;
};

}  // namespace seamline

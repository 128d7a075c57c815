#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/stitch/plan/plan.h"
#include "kernels/warp/shrink.h"

namespace seamline {

using Inputs = std::span<const std::optional<ConstFrame>>;

/// A picture that is drawn from the cameras: the panorama, or the strips.
class TileRenderer {
 public:
  struct Style {
    kernels::Blending blending{kernels::Mixing::equal, 1, 1};
    bool bicubic = false;
    /// Frames are first shrunk until their pixels are about this many radians, so as not to alias.
    double pixel = 0;
    /// Changes each camera's R'G'B'. May be empty.
    std::function<kernels::Affine(int)> tint;
  };

  /// `plan` must outlive it, as `rig` must.
  TileRenderer(const Rig& rig, const StitchPlan& plan, Tiling tiling, Style style, Stream stream);

  /// Lays the tiles anew, for a picture of the same size. They must be culled before a draw.
  void set_view(const kernels::Panorama& panorama, Stream stream);

  /// Leaves only the live cameras in the tiles, each filling in for the others where it can, and of
  /// those only what the seams let show. `fields` is in the back end's memory.
  void cull(const CameraSet& live, const kernels::CorrectionMaps* fields, double corrected_within,
            Stream stream);

  /// `fields` is in host memory, and may be empty if all cameras weigh the same.
  void draw(Inputs inputs, std::span<const kernels::CorrectionMaps> fields,
            const kernels::PhotometricCorrection* corrections, const Frame& output, Stream stream);

  /// With every camera.
  [[nodiscard]] kernels::Tiles tiles() const { return tiling_.tiles(); }
  [[nodiscard]] kernels::Tiles culled_tiles() const;

 private:
  /// The inputs' formats, and then the output's.
  using Formats = std::array<std::optional<FrameFormat>, max_cameras + 1>;

  void update_colours(Inputs inputs, const FrameFormat& output, Stream stream);
  /// What to read in a frame's place, once `shrinking_` has been run.
  kernels::WarpSource shrunk(int input, const ConstFrame& frame, Backend backend);

  const Rig& rig_;
  const StitchPlan& plan_;
  Style style_;
  Tiling tiling_;
  Array<kernels::Patch> culled_;
  std::unique_ptr<kernels::Warper> warper_;

  Formats formats_;
  Array<kernels::CameraColour> colours_;
  bool direct_ = false;
  std::array<std::array<OwnedPlane, 3>, max_cameras> shrunk_;
  std::vector<kernels::Shrinking> shrinking_;
};

}  // namespace seamline

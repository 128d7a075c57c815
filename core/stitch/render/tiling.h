#pragma once

#include <vector>

#include "core/runtime/backend.h"
#include "core/stitch/plan/footprint.h"
#include "kernels/warp/tiler.h"

namespace seamline {

/// The cameras as the tiler reads them, in a back end's memory.
class TiledCameras {
 public:
  TiledCameras(const std::vector<Footprint>& cameras, Stream stream);

  [[nodiscard]] const kernels::TiledCamera* data() const { return cameras_.data(); }
  [[nodiscard]] int size() const { return size_; }

 private:
  std::vector<Buffer> masks_;
  Array<kernels::TiledCamera> cameras_;
  int size_;
};

/// Which cameras see each tile of a picture, and where: the arrays of kernels::Tiles. It does not
/// depend on which cameras are live or on how they are blended.
class Tiling {
 public:
  /// `cameras` must outlive it. `tolerance` is the most that a patch's surface may be off, in its
  /// camera's pixels.
  Tiling(int width, int height, const TiledCameras& cameras, double tolerance, Backend backend);

  /// Replaces the tiles, and waits for the stream.
  void build(const kernels::PixelToRay& rays, Stream stream);

  [[nodiscard]] kernels::Tiles tiles() const {
    return {job_.patches, job_.coverages, job_.tables, job_.columns, job_.rows};
  }
  /// Every patch's index is below this.
  [[nodiscard]] std::size_t patch_room() const { return patches_.size(); }

 private:
  void make_room(const kernels::TileCounts& room, Backend backend);

  Array<kernels::Patch> patches_;
  Array<kernels::Trace> traces_;
  Array<kernels::TileCoverage> coverages_;
  Array<kernels::TilePositions> tables_;
  Array<kernels::TileCounts> used_;
  kernels::TileJob job_;
};

Tiling tile_panorama(const kernels::Panorama& panorama, const TiledCameras& cameras, Stream stream);

}  // namespace seamline

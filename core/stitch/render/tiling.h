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
  /// The most that see one direction.
  [[nodiscard]] int deepest_overlap() const { return deepest_overlap_; }
  /// The most patches of one picture in which their lenses may bend too much for a surface.
  [[nodiscard]] int most_bent_tiles() const { return most_bent_tiles_; }
  /// That of the most detailed one.
  [[nodiscard]] double pixels_per_radian() const { return pixels_per_radian_; }

 private:
  std::vector<Buffer> masks_;
  Array<kernels::TiledCamera> cameras_;
  int size_;
  int deepest_overlap_ = 1;
  int most_bent_tiles_ = 0;
  double pixels_per_radian_ = 0;
};

/// Which cameras see each tile of a picture, and where: the arrays of kernels::Tiles. It does not
/// depend on which cameras are live or on how they are blended.
class Tiling {
 public:
  /// `cameras` must outlive it. `tolerance` is the most that a patch's surface may be off, in its
  /// camera's pixels.
  Tiling(int width, int height, const TiledCameras& cameras, double tolerance, Backend backend);

  /// Replaces the tiles, with as much room as they turn out to need, and waits for the stream.
  void build(const kernels::PixelToRay& rays, Stream stream);

  /// What a picture of this size needs wherever it looks. tests/core/view_test.cpp tries it.
  [[nodiscard]] kernels::TileCounts room_for_any_look() const;
  void reserve(const kernels::TileCounts& room, Backend backend);
  /// As build(), but on a GPU it only queues the work, in the room that there is. Should that ever
  /// be too little, some tiles lack a camera, and needs_room() becomes true when the work is done.
  void rebuild(const kernels::PixelToRay& rays, Stream stream);
  [[nodiscard]] bool needs_room() const { return !used().fit_in(job_.room); }
  [[nodiscard]] kernels::TileCounts used() const { return *report_.data(); }

  [[nodiscard]] kernels::Tiles tiles() const {
    return {job_.patches, job_.coverages, job_.tables, job_.columns, job_.rows};
  }
  /// Every patch's index is below this.
  [[nodiscard]] std::size_t patch_room() const { return patches_.size(); }

 private:
  void queue(const kernels::PixelToRay& rays, Stream stream);

  const TiledCameras* cameras_;
  Array<kernels::Patch> patches_;
  Array<kernels::Trace> traces_;
  Array<kernels::TileCoverage> coverages_;
  Array<kernels::TilePositions> tables_;
  Array<kernels::TileCounts> used_;
  HostArray<kernels::TileCounts> report_;
  kernels::TileJob job_;
};

Tiling tile_panorama(const kernels::Panorama& panorama, const TiledCameras& cameras, Stream stream);

}  // namespace seamline

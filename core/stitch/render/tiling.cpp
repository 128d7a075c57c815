#include "core/stitch/render/tiling.h"

#include <algorithm>

namespace seamline {

TiledCameras::TiledCameras(const std::vector<Footprint>& cameras, Stream stream)
    : size_(static_cast<int>(cameras.size())) {
  const auto keep = [&]<class Value>(std::span<const Value> values) {
    return reinterpret_cast<const Value*>(masks_.emplace_back(upload(values, stream)).data());
  };
  std::vector<kernels::TiledCamera> tiled;
  for (const Footprint& camera : cameras) {
    const Outline& outline = camera.outline();
    tiled.push_back({camera.model().geometry(),
                     outline.view(keep(outline.excluded()), keep(outline.edges())), camera.cone()});
  }
  cameras_ = {tiled, stream};
}

Tiling::Tiling(int width, int height, const TiledCameras& cameras, double tolerance,
               Backend backend)
    : used_(1, backend),
      job_{.cameras = cameras.data(),
           .camera_count = cameras.size(),
           .tolerance = tolerance,
           .columns = kernels::divide_up(width, kernels::tile_width),
           .rows = kernels::divide_up(height, kernels::tile_height),
           .used = used_.data()} {
  // Enough for most rigs, which then need one pass. Small pictures bend the most within a tile.
  const int tiles = job_.columns * job_.rows;
  const int few = std::min(tiles * cameras.size(), 1024);
  make_room({tiles * std::min(cameras.size() - 1, 2), tiles / 2 + 4 * few, few}, backend);
}

void Tiling::build(const kernels::PixelToRay& rays, Stream stream) {
  while (true) {
    const kernels::TileCounts used =
        dispatch(stream, [&](auto target) { return run(job_, rays, target); });
    const kernels::TileCounts& room = job_.room;
    if (used.fit_in(room)) return;
    // With some to spare, so that a view that turns does not allocate at every frame.
    const auto enough = [](int needed, int had) {
      return needed > had ? needed + needed / 2 : had;
    };
    make_room({enough(used.later_patches, room.later_patches), enough(used.traces, room.traces),
               enough(used.tables, room.tables)},
              stream.backend());
  }
}

void Tiling::make_room(const kernels::TileCounts& room, Backend backend) {
  job_.patches =
      patches_.grow_to(std::size_t{1} * job_.columns * job_.rows + room.later_patches, backend);
  job_.traces = traces_.grow_to(room.traces, backend);
  job_.coverages = coverages_.grow_to(room.traces, backend);
  job_.tables = tables_.grow_to(room.tables, backend);
  job_.room = room;
}

Tiling tile_panorama(const kernels::Panorama& panorama, const TiledCameras& cameras,
                     Stream stream) {
  Tiling tiling(panorama.width, panorama.height, cameras, 0.03, stream.backend());
  tiling.build(kernels::PanoramaRays{panorama}, stream);
  return tiling;
}

}  // namespace seamline

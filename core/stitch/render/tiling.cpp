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
    constexpr double rounding_radians = 1e-6;
    tiled.push_back({to_float(camera.model().geometry()),
                     outline.view(keep(outline.excluded()), keep(outline.edges())),
                     {to_float(camera.cone().axis), static_cast<float>(camera.cone().radius)},
                     static_cast<float>(rounding_radians * camera.model().pixels_per_radian())});
    pixels_per_radian_ = std::max(pixels_per_radian_, camera.model().pixels_per_radian());
    // A biquadratic's error grows with the cube of a tile's size, so it fails in tiles that are
    // wider than about this. A lens bends the most at its rim, which the margin allows for.
    const double tile = 1.2 / std::cbrt(camera.model().pixels_per_radian());
    const double solid_angle =
        2 * kernels::pi * (1 - std::cos(std::min(camera.cone().radius + tile, kernels::pi)));
    most_bent_tiles_ += static_cast<int>(std::min(solid_angle / (tile * tile / 2), 1e5));
    // Overlaps begin at outlines.
    for (const Footprint::Crossing& crossing : camera.outline_crossings()) {
      const auto sees = [&](const Footprint& other) {
        if (&other == &camera) return true;
        if (!other.cone().touches({crossing.direction, 0})) return false;
        const auto pixel = other.model().pixel_of(crossing.direction);
        return pixel && other.edge_distance_at(*pixel) > -0.02;
      };
      deepest_overlap_ = std::max<int>(deepest_overlap_, std::ranges::count_if(cameras, sees));
    }
  }
  cameras_ = {tiled, stream};
}

Tiling::Tiling(int width, int height, const TiledCameras& cameras, double tolerance,
               Backend backend)
    : cameras_(&cameras),
      used_(1, backend),
      report_(1, backend),
      job_{.cameras = cameras.data(),
           .camera_count = cameras.size(),
           .tolerance = static_cast<float>(tolerance),
           .columns = kernels::divide_up(width, kernels::tile_width),
           .rows = kernels::divide_up(height, kernels::tile_height),
           .used = used_.data()} {
  // Enough for most rigs, which then need one pass. Small pictures bend the most within a tile.
  const int tiles = job_.columns * job_.rows;
  const int few = std::min(tiles * cameras.size(), 1024);
  reserve({tiles * std::min(cameras.size() - 1, 2), tiles / 2 + 4 * few, few}, backend);
}

kernels::TileCounts Tiling::room_for_any_look() const {
  const int tiles = job_.columns * job_.rows;
  const int cameras = cameras_->size();
  const int depth = cameras_->deepest_overlap();
  // Few tiles can be so large that they touch cameras which do not overlap.
  constexpr int large_tiles = 512;
  const int patches = std::min(tiles * cameras, tiles * (depth + 1) + large_tiles * cameras);
  // Tables are for tiles that are large in a camera, and for lines where a projection breaks off.
  const int tables = cameras_->most_bent_tiles() + 3 * (job_.columns + job_.rows) * depth;
  return {std::min(patches, tiles * (cameras - 1)), patches, std::min(patches, tables)};
}

void Tiling::queue(const kernels::PixelToRay& rays, Stream stream) {
  dispatch(stream, [&](auto target) { run(job_, rays, target); });
  copy_bytes(job_.used, report_.data(), sizeof(kernels::TileCounts), stream);
}

void Tiling::build(const kernels::PixelToRay& rays, Stream stream) {
  while (true) {
    queue(rays, stream);
    stream.wait();
    if (!needs_room()) return;
    const auto enough = [](int needed, int had) {
      return needed > had ? needed + needed / 2 : had;
    };
    const auto [later_patches, traces, tables] = used();
    reserve({enough(later_patches, job_.room.later_patches), enough(traces, job_.room.traces),
             enough(tables, job_.room.tables)},
            stream.backend());
  }
}

void Tiling::rebuild(const kernels::PixelToRay& rays, Stream stream) {
  if (stream.backend() == Backend::cpu || needs_room()) {
    build(rays, stream);
  } else {
    queue(rays, stream);
  }
}

void Tiling::reserve(const kernels::TileCounts& room, Backend backend) {
  job_.room = {std::max(room.later_patches, job_.room.later_patches),
               std::max(room.traces, job_.room.traces), std::max(room.tables, job_.room.tables)};
  job_.patches = patches_.grow_to(
      std::size_t{1} * job_.columns * job_.rows + job_.room.later_patches, backend);
  job_.traces = traces_.grow_to(job_.room.traces, backend);
  job_.coverages = coverages_.grow_to(job_.room.traces, backend);
  job_.tables = tables_.grow_to(job_.room.tables, backend);
}

Tiling tile_panorama(const kernels::Panorama& panorama, const TiledCameras& cameras,
                     Stream stream) {
  Tiling tiling(panorama.width, panorama.height, cameras, 0.03, stream.backend());
  if (stream.backend() == Backend::cuda) tiling.reserve(tiling.room_for_any_look(), Backend::cuda);
  tiling.build(kernels::PanoramaRays{to_float(panorama)}, stream);
  return tiling;
}

}  // namespace seamline

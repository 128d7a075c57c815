#include "core/stitch/render/strip_renderer.h"

namespace seamline {
namespace {

Tiling tile_strips(const StitchPlan& plan, const StripAtlas& atlas, Stream stream) {
  const double camera_pixels =
      plan.tiled_cameras.pixels_per_radian() * atlas.layout.strips[0].step.x;
  Tiling tiling(2 * atlas.layout.width, atlas.layout.height, plan.tiled_cameras,
                0.05 * std::max(camera_pixels, 1.0), stream.backend());
  tiling.build(kernels::StripRays{atlas.view()}, stream);
  return tiling;
}

/// By input, the positions that the tiles read. A strip's tile has one patch at most.
std::vector<kernels::FloatBounds> parts_read(const Rig& rig, const kernels::Tiles& tiles,
                                             Stream stream) {
  std::vector<kernels::Patch> patches(std::size_t{1} * tiles.columns * tiles.rows);
  copy_bytes(tiles.patches, patches.data(), std::span(patches).size_bytes(), stream);
  stream.wait();
  std::vector<std::optional<kernels::FloatBounds>> found(rig.input_count());
  for (const kernels::Patch& patch : patches) {
    if (patch.camera == kernels::Patch::none) continue;
    const auto [least, most] = patch.bounds();
    auto& part = found[rig.cameras[patch.camera].input];
    part = part.value_or(kernels::FloatBounds{least, most});
    part->include(least);
    part->include(most);
  }
  std::vector<kernels::FloatBounds> parts;
  parts.reserve(found.size());
  for (const auto& part : found) parts.push_back(part.value_or(kernels::FloatBounds{}));
  return parts;
}

/// Matching must not see aliases. Means and differences over cells hardly mind them.
double source_pixel_for(const SeamParameters& parameters) {
  if (parameters.disparities > 0) return parameters.radians_per_pixel;
  return parameters.band_planes > 0 ? parameters.radians_per_pixel / 3 : 0;
}

}  // namespace

StripRenderer::StripRenderer(const StitchPlan& plan, const StripAtlas& atlas,
                             const SeamParameters& parameters, int pictures, Stream stream)
    : atlas_(atlas),
      source_pixel_(source_pixel_for(parameters)),
      renderer_(*plan.rig, tile_strips(plan, atlas, stream), {}, stream.backend()),
      parts_(parts_read(*plan.rig, renderer_.tiling().tiles(), stream)) {
  for (int i = 0; i < pictures; ++i) {
    pictures_.emplace_back(
        frame_format(PixelFormat::rgba, 2 * atlas.layout.width, atlas.layout.height),
        stream.backend());
  }
}

kernels::StripPictures StripRenderer::draw(CameraPyramid& cameras, const CameraSet& live,
                                           int picture, Stream stream) {
  if (culled_for_ != live)
    renderer_.cull(live, nullptr, {kernels::Mixing::equal, 1, 1}, 0, {}, stream);
  culled_for_ = live;
  const Frame& frame = pictures_[picture].view();
  renderer_.draw(cameras.frames(), cameras.sources_for(source_pixel_, stream, parts_), nullptr,
                 false, frame, stream);
  return {atlas_.view(), view_of(frame.planes[0]), renderer_.tiling().tiles()};
}

}  // namespace seamline

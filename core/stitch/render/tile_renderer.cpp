#include "core/stitch/render/tile_renderer.h"

#include <algorithm>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/image/pixel_format.h"

namespace seamline {

TileRenderer::TileRenderer(const Rig& rig, Tiling tiling, Style style, Backend backend)
    : rig_(rig),
      style_(std::move(style)),
      tiling_(std::move(tiling)),
      culled_(tiling_.patch_room(), backend),
      ranges_(tiling_.patch_room(), backend),
      warper_(dispatch(backend, [](auto target) { return make_warper(target); })),
      colours_(rig.cameras.size(), backend) {}

void TileRenderer::set_view(const kernels::Panorama& panorama, Stream stream) {
  tiling_.rebuild(kernels::PanoramaRays{to_float(panorama)}, stream);
  culled_.grow_to(tiling_.patch_room(), stream.backend());
  ranges_.grow_to(tiling_.patch_room(), stream.backend());
}

void TileRenderer::cull(const CameraSet& live, const kernels::CorrectionMaps* maps,
                        const kernels::Blending& blending, double corrected_within,
                        const kernels::SourceLadder& ladder, Stream stream) {
  blending_ = blending;
  const kernels::Tiles all = tiling_.tiles();
  const auto cameras = static_cast<std::uint32_t>(live.to_ulong());
  if (blending.mixing != kernels::Mixing::equal) {
    constexpr int enough_threads = 1 << 16;
    const int layers =
        stream.backend() == Backend::cpu
            ? 1
            : std::clamp<int>(enough_threads / (all.columns * all.rows), 1, rig_.cameras.size());
    kernels::MeasurePatches measure{all, cameras, maps, layers, ranges_.data()};
    // Corrected seams move, so they are measured in every frame.
    if (corrected_within > 0) measure.exact_within = 0.5F / blending.seam_slope;
    launch(kernels::SeamStepJob{all.columns, all.rows, layers, measure}, stream);
  }
  const kernels::CullStep step{all,      culled_.data(),
                               cameras,  ranges_.data(),
                               blending, static_cast<float>(corrected_within),
                               ladder};
  launch(kernels::SeamStepJob{all.columns, all.rows, 1, step}, stream);
}

kernels::Tiles TileRenderer::culled_tiles() const {
  kernels::Tiles culled = tiling_.tiles();
  culled.patches = culled_.data();
  return culled;
}

void TileRenderer::draw(Inputs inputs, std::span<const kernels::WarpSource> sources,
                        const kernels::PhotometricCorrection* corrections, bool coarse_shifts,
                        const Frame& output, Stream stream) {
  update_colours(inputs, output.format, stream);
  const kernels::WarpJob job{culled_tiles(),
                             sources,
                             colours_.data(),
                             corrections,
                             direct_ && corrections == nullptr,
                             style_.bicubic,
                             blending_,
                             from_rgb(output.format).rows,
                             destination_of(output),
                             common_colour_,
                             coarse_shifts};
  dispatch(stream, [&](auto /*target*/) { warper_->run(job, stream.handle()); });
}

void TileRenderer::update_colours(Inputs inputs, const FrameFormat& output, Stream stream) {
  // A camera that drops out keeps its format, so that it costs no upload.
  Formats formats = formats_;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto& frame = inputs[i]) formats[i] = frame->format;
  }
  formats.back() = output;
  if (formats == formats_) return;

  std::vector<kernels::CameraColour> colours(rig_.cameras.size());
  bool direct = !style_.tint && !is_rgb(output.pixels);
  std::optional<FrameFormat> last;
  bool alike = !style_.tint;
  for (int i = 0; i < std::ssize(colours); ++i) {
    const auto& format = formats[rig_.cameras[i].input];
    if (!format) continue;
    const kernels::Affine in = to_rgb(*format);
    const kernels::Affine out =
        style_.tint ? chain(style_.tint(i), from_rgb(output)) : from_rgb(output);
    colours[i] = {chain(in, out), in, out};
    alike = alike &&
            (!last || (last->pixels == format->pixels && last->colorimetry == format->colorimetry));
    last = format;
    common_colour_ = alike ? std::optional(colours[i]) : std::nullopt;
    direct = direct && !is_rgb(format->pixels) &&
             format->colorimetry.matrix == output.colorimetry.matrix;
  }
  // A copy from ordinary host memory has read it when the call returns.
  copy_bytes(colours.data(), colours_.data(), std::span(colours).size_bytes(), stream);
  direct_ = direct;
  formats_ = formats;
}

}  // namespace seamline

#include "core/stitch/render/tile_renderer.h"

#include <algorithm>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/image/pixel_format.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline {

TileRenderer::TileRenderer(const Rig& rig, const StitchPlan& plan, Tiling tiling, Style style,
                           Stream stream)
    : rig_(rig),
      plan_(plan),
      style_(std::move(style)),
      tiling_(std::move(tiling)),
      culled_(tiling_.patch_room(), stream.backend()),
      warper_(dispatch(stream, [](auto target) { return make_warper(target); })) {}

void TileRenderer::set_view(const kernels::Panorama& panorama, Stream stream) {
  tiling_.build(kernels::PanoramaRays{panorama}, stream);
  culled_.grow_to(tiling_.patch_room(), stream.backend());
  style_.pixel = typical_pixel(panorama);
}

void TileRenderer::cull(const CameraSet& live, const kernels::CorrectionMaps* fields,
                        double corrected_within, Stream stream) {
  const kernels::Tiles all = tiles();
  const kernels::CullStep step{all,    culled_.data(),  static_cast<std::uint32_t>(live.to_ulong()),
                               fields, style_.blending, static_cast<float>(corrected_within)};
  launch(kernels::SeamStepJob{all.columns, all.rows, 1, step}, stream);
}

kernels::Tiles TileRenderer::culled_tiles() const {
  kernels::Tiles culled = tiles();
  culled.patches = culled_.data();
  return culled;
}

void TileRenderer::draw(Inputs inputs, std::span<const kernels::CorrectionMaps> fields,
                        const kernels::PhotometricCorrection* corrections, const Frame& output,
                        Stream stream) {
  update_colours(inputs, output.format, stream);
  shrinking_.clear();
  std::array<kernels::WarpSource, max_cameras> by_input{};
  for (int input = 0; input < std::ssize(inputs); ++input) {
    if (const auto& frame = inputs[input])
      by_input[input] = shrunk(input, *frame, stream.backend());
  }
  launch(kernels::ShrinkJob{shrinking_}, stream);
  std::array<kernels::WarpSource, max_cameras> sources{};
  for (std::size_t i = 0; i < rig_.cameras.size(); ++i) {
    sources[i] = by_input[rig_.cameras[i].input];
    if (!fields.empty()) sources[i].fields = fields[i];
  }
  const kernels::WarpJob job{culled_tiles(),
                             {sources.data(), rig_.cameras.size()},
                             colours_.data(),
                             corrections,
                             direct_ && corrections == nullptr,
                             style_.bicubic,
                             style_.blending,
                             destination_of(output)};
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
  for (int i = 0; i < std::ssize(colours); ++i) {
    const auto& format = formats[rig_.cameras[i].input];
    if (!format) continue;
    const kernels::Affine in = to_rgb(*format);
    const kernels::Affine out =
        style_.tint ? chain(style_.tint(i), from_rgb(output)) : from_rgb(output);
    colours[i] = {chain(in, out), in, out};
    direct = direct && !is_rgb(format->pixels) &&
             format->colorimetry.matrix == output.colorimetry.matrix;
  }
  colours_ = {colours, stream};
  direct_ = direct;
  formats_ = formats;
}

kernels::WarpSource TileRenderer::shrunk(int input, const ConstFrame& frame, Backend backend) {
  // Each way has its own factor, as pixels need not be square.
  Double2 excess{kernels::largest_shrink, kernels::largest_shrink};
  for (std::size_t i = 0; i < rig_.cameras.size(); ++i) {
    if (rig_.cameras[i].input != input) continue;
    const double pixels = plan_.cameras[i].model().pixels_per_radian() * style_.pixel;
    excess = {std::min(excess.x, pixels * frame.format.width / rig_.cameras[i].width),
              std::min(excess.y, pixels * frame.format.height / rig_.cameras[i].height)};
  }
  const int most = std::min(frame.format.width, frame.format.height) / 8;
  const int across = std::max(std::min(static_cast<int>(excess.x + 0.25), most), 1);
  const int down = std::max(std::min(static_cast<int>(excess.y + 0.25), most), 1);
  kernels::WarpSource source = source_of(frame);
  if (across == 1 && down == 1) return source;

  const kernels::PlaneElements elements = elements_of(source.layout);
  for (int i = 0; i <= elements.chroma_planes; ++i) {
    auto& [view, placement] = source.planes[i];
    const int channels = i == 0 ? elements.first_channels : elements.chroma_channels;
    const Plane wanted{nullptr, 0, kernels::divide_up(view.width, across),
                       kernels::divide_up(view.height, down), channels * elements.channel_bytes};
    OwnedPlane& plane = shrunk_[input][i];
    if (plane.view().width != wanted.width || plane.view().height != wanted.height ||
        plane.view().element_size != wanted.element_size) {
      plane = OwnedPlane(wanted.width, wanted.height, wanted.element_size, backend);
    }
    shrinking_.push_back(
        {view, view_of(plane.view()), across, down, channels, elements.channel_bytes});
    view = view_of(plane.view());
    const kernels::Placement shrink{{1.0F / across, 1.0F / down}, {0, 0}};
    placement = {shrink(placement.scale), shrink(placement.offset)};
  }
  return source;
}

}  // namespace seamline

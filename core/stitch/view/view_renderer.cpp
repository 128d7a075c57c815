#include "core/stitch/view/view_renderer.h"

#include <algorithm>
#include <utility>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/runtime/arguments.h"
#include "core/stitch/settings.h"
#include "core/stitch/view/panorama_model.h"
#include "kernels/operations/mask.h"

namespace seamline {
namespace {

TileRenderer::Style style_of(View view, Interpolation interpolation) {
  TileRenderer::Style style{interpolation == Interpolation::bicubic};
  if (view == View::coverage) style.tint = tint_of;
  if (view == View::difference) style.tint = [](int /*camera*/) { return kernels::Affine{}; };
  return style;
}

void check_inputs(const StitchPlan& plan, Inputs inputs, Stream stream) {
  const Rig& rig = *plan.rig;
  if (stream.backend() != plan.backend) refuse("The stitcher was made for the other back end");
  if (std::ssize(inputs) != rig.input_count()) {
    refuse("The rig has " + std::to_string(rig.input_count()) + " inputs, not " +
           std::to_string(inputs.size()));
  }
  for (int input = 0; input < std::ssize(inputs); ++input) {
    if (const auto& frame = inputs[input]) {
      check_frame(*frame, "An input");
      check_input(rig, input, frame->format);
      for (const ConstPlane& plane : frame->planes) {
        if (plane.stride * plane.height > std::int64_t{1} << 32) {
          refuse("An input's plane is past the limit of 4 GiB");
        }
      }
    }
  }
}

}  // namespace

void draw_views(RigAnalysis& analysis, Inputs inputs, std::optional<double> seconds,
                std::span<const ViewTarget> targets, Stream stream) {
  const StitchPlan& plan = *analysis.plan();
  check_inputs(plan, inputs, stream);
  for (const auto& [view, output] : targets) view->check_output(output);
  CameraSet live;
  for (std::size_t i = 0; i < plan.cameras.size(); ++i) {
    live[i] = inputs[plan.rig->cameras[i].input].has_value();
  }
  std::vector<ViewBlend> blends;
  for (const ViewTarget& target : targets) {
    target.view->start_turning(live, stream);
    blends.push_back(target.view->blend_for(analysis.settings()));
  }

  analysis.begin_frame(inputs, seconds, stream);
  for (std::size_t i = 0; i < targets.size(); ++i) {
    // The first of the views that have the same bands makes them for all.
    const auto& bands = blends[i].bands;
    const auto first = std::ranges::find(blends, bands, &ViewBlend::bands) - blends.begin();
    BandMaps& maps = targets[first].view->band_maps_;
    if (bands && std::cmp_equal(first, i)) {
      std::optional shown = kernels::ShownDirections{};
      for (std::size_t j = i; j < targets.size(); ++j) {
        if (blends[j].bands == bands) targets[j].view->add_shown_directions(shown);
      }
      maps.update(analysis, *bands, shown.value_or(kernels::ShownDirections{}), stream);
    }
    targets[i].view->draw(analysis, blends[i], maps, targets[i].output, stream);
  }
  analysis.end_frame(stream);
}

ViewRenderer::ViewRenderer(std::shared_ptr<const StitchPlan> plan, const ViewSettings& settings,
                           Output output, Stream stream)
    : plan_(std::move(plan)),
      output_(std::move(output)),
      size_(settings.size),
      view_(settings.view),
      interpolation_(resolve(settings.interpolation, size_, stream.backend())),
      look_(settings.framing.look),
      keep_inside_(settings.keep_inside),
      keeper_(plan_->coverage, output_, size_),
      panorama_(framed_panorama(output_, look_, size_.width, size_.height)),
      drawn_look_(look_),
      tiles_(*plan_->rig, tile_panorama(panorama_, plan_->tiled_cameras, stream),
             style_of(view_, interpolation_), stream.backend()),
      band_maps_(*plan_, view_, stream) {
  if (stream.backend() == Backend::cuda) {
    side_queue_ = dispatch(stream, [](auto target) { return make_side_queue(target); });
  }
}

void ViewRenderer::steer(const Look& look, bool keep_inside) {
  check_look(output_, look);
  look_ = look;
  keep_inside_ = keep_inside;
}

Look ViewRenderer::drawn_look() const {
  Look look = drawn_look_;
  if (look.fov == 0) look.fov = output_.fov;
  return look;
}

ViewBlend ViewRenderer::blend_for(const StitchSettings& analysis) const {
  return {*plan_, band_maps_.parameters(), analysis, view_, typical_pixel(panorama_)};
}

StitchSettings ViewRenderer::settings_in_force(const StitchSettings& analysis) const {
  StitchSettings settings = analysis;
  const ViewBlend blend = blend_for(analysis);
  settings.bands = blend.levels;
  if (settings.blend == Blend::multiband) settings.blend_width = kernels::degrees(blend.width);
  settings.interpolation = interpolation_;
  settings.view = view_;
  return settings;
}

void ViewRenderer::check_output(const Frame& output) const {
  check_frame(output, "The output");
  if (output.format.width != size_.width || output.format.height != size_.height) {
    refuse("The output is " + size_text(output.format.width, output.format.height) +
           ", and the stitcher was made for " + size_text(size_.width, size_.height));
  }
  if (view_ == View::mask && output.format.pixels != PixelFormat::rgba) {
    refuse("The mask view needs RGBA output");
  }
  destination_of(output);
}

void ViewRenderer::start_turning(const CameraSet& live, Stream stream) {
  const Look look = keep_inside_ ? keeper_.nearest_to(look_, live) : look_;
  if (is_tiled_ && look == drawn_look_ && !tiles_.tiling().needs_room()) return;
  is_tiled_ = false;
  culled_for_.reset();
  drawn_look_ = look;
  panorama_ = framed_panorama(output_, look, size_.width, size_.height);
  if (side_queue_) {
    dispatch(stream, [&](auto /*target*/) {
      side_queue_->start(stream.handle(),
                         [&](CUstream_st* own) { tiles_.set_view(panorama_, Stream::cuda(own)); });
    });
    is_turning_ = true;
  } else {
    tiles_.set_view(panorama_, stream);
  }
  is_tiled_ = true;
}

/// `shown` becomes nothing where it would take in much of the sphere.
void ViewRenderer::add_shown_directions(std::optional<kernels::ShownDirections>& shown) const {
  // A pixel reads the nodes around it.
  double margin = 0;
  for (const Footprint& camera : plan_->cameras) {
    margin = std::max(margin, 3 * camera.grid().step / camera.model().pixels_per_radian());
  }
  const kernels::Cone cone = cone_around(panorama_);
  if (!shown || shown->count == kernels::ShownDirections::most_cones ||
      cone.radius + margin >= kernels::pi) {
    shown.reset();
    return;
  }
  shown->cones[shown->count++] = {to_float(cone.axis),
                                  static_cast<float>(std::cos(cone.radius + margin))};
}

void ViewRenderer::draw(RigAnalysis& analysis, const ViewBlend& blend, const BandMaps& bands,
                        const Frame& output, Stream stream) {
  const SeamMaps& seams = analysis.seam_maps(stream);
  if (std::exchange(is_turning_, false)) {
    dispatch(stream, [&](auto /*target*/) { side_queue_->join(stream.handle()); });
  }
  const std::tuple wanted{analysis.geometry_version(), blend.blending.seam_slope,
                          blend.corrected_within};
  if (culled_for_ != wanted) {
    tiles_.cull(analysis.live_cameras(), seams.in_back_end(), blend.blending,
                blend.corrected_within, stream);
    culled_for_ = wanted;
  }
  if (view_ == View::mask) {
    launch(kernels::TileMaskJob{tiles_.culled_tiles(), view_of(output.planes[0])}, stream);
    return;
  }
  WarpSources sources = analysis.cameras().sources_for(typical_pixel(panorama_), stream);
  for (std::size_t i = 0; i < plan_->cameras.size(); ++i) {
    sources[i].fields = seams.on_host()[i];
    if (blend.bands) sources[i].fields.bands = bands.of_camera(i);
  }
  tiles_.draw(analysis.cameras().frames(), sources, analysis.corrections(), output, stream);
}

}  // namespace seamline

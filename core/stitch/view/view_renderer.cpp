#include "core/stitch/view/view_renderer.h"

#include <algorithm>
#include <utility>

#include "core/image/colour_space.h"
#include "core/image/frame_layout.h"
#include "core/rig/rig_rules.h"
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

kernels::Axes axes_of_look(const Look& look) { return axes_of({look.yaw, look.pitch, look.roll}); }

Look look_along(const kernels::Axes& axes, double fov) {
  const auto [yaw, pitch, roll] = rotation_of(axes);
  return {yaw, pitch, roll, fov};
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
                std::span<const ViewTarget> targets, Stream stream,
                const std::function<void()>& drawn) {
  const StitchPlan& plan = *analysis.plan();
  check_inputs(plan, inputs, stream);
  for (const auto& [view, output] : targets) view->check_output(output);
  const CameraSet live = live_cameras_of(*plan.rig, inputs);
  const auto turn_views = [&] {
    for (const ViewTarget& target : targets) target.view->turn(analysis, live, stream);
  };
  // Tiles are laid beside the analysis, unless that has to find the rig's pose first.
  const bool awaits_pose = analysis.motion().tracks();
  if (!awaits_pose) turn_views();
  analysis.begin_frame(inputs, seconds, stream);
  if (awaits_pose) turn_views();
  if (!targets.empty()) ViewRenderer::make_shared_inputs(analysis, targets, stream);

  // Views that have the same bands are drawn together. The first view's group is queued last, on
  // the main stream, so that the others need not wait for it.
  std::vector<std::vector<ViewTarget>> groups;
  for (const ViewTarget& target : targets) {
    const auto group = std::ranges::find(groups, target.view->blend_.bands, [](const auto& views) {
      return views[0].view->blend_.bands;
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(target);
  }
  for (std::size_t i = groups.size(); i-- > 0;) {
    const auto draw = [&](Stream own) { ViewRenderer::draw_group(analysis, groups[i], own); };
    ViewRenderer& first = *groups[i][0].view;
    // The difference view may have strips drawn, which others then read.
    i == 0 || first.view_ == View::difference ? draw(stream) : first.side_.run(stream, draw);
  }
  for (const ViewTarget& target : targets) target.view->side_.join(stream);
  if (drawn) drawn();
  analysis.end_frame(stream);
}

void prepare_next_frame(RigAnalysis& analysis, std::span<const ViewTarget> targets, Stream stream) {
  if (!analysis.catch_up(stream)) return;
  for (const auto& [view, output] : targets) {
    if (!view->has_moved_) view->cull(analysis, stream);
    view->side_.join(stream);
  }
}

/// The analysis makes these when they are first asked for, which must not be on a view's stream.
void ViewRenderer::make_shared_inputs(RigAnalysis& analysis, std::span<const ViewTarget> targets,
                                      Stream stream) {
  bool shrinks = false;
  for (const ViewTarget& target : targets)
    shrinks = target.view->choose_levels(analysis.cameras()) || shrinks;
  const auto shrink = [&](Stream own) {
    for (const auto& [view, output] : targets)
      view->sources_ = analysis.cameras().sources_at(view->chosen_.choices, view->detail(), own);
  };
  // Strips are drawn from the same pyramid, so it can grow beside the rest only once they are.
  ViewRenderer& first = *targets[0].view;
  const bool has_strips = stream.backend() == Backend::cuda && analysis.has_stages();
  if (has_strips) analysis.strips(stream);
  const bool shrinks_beside = has_strips && shrinks;
  shrinks_beside ? first.side_.run(stream, shrink) : shrink(stream);

  for (const ViewTarget& target : targets) target.view->cull(analysis, stream);
  int planes = 0;
  for (const auto& [view, output] : targets) {
    const auto& bands = view->blend_.bands;
    if (bands && bands->planes > 0 && view->view_ != View::difference)
      planes = std::max(planes, bands->first_plane + bands->planes);
  }
  if (planes > 0) analysis.differences(planes, stream);
  if (targets.size() > 1 || first.view_ == View::difference) first.side_.join(stream);
}

void ViewRenderer::draw_group(RigAnalysis& analysis, std::span<const ViewTarget> group,
                              Stream stream) {
  ViewRenderer& first = *group[0].view;
  if (first.blend_.bands) {
    std::optional shown = kernels::ShownDirections{};
    for (const ViewTarget& target : group) target.view->add_shown_directions(shown);
    first.band_maps_.update(analysis, *first.blend_.bands,
                            shown.value_or(kernels::ShownDirections{}), stream);
  }
  for (const ViewTarget& target : group.subspan(1)) {
    target.view->side_.run(stream, [&](Stream own) {
      target.view->draw(analysis, first.band_maps_, target.output, own);
    });
  }
  first.draw(analysis, first.band_maps_, group[0].output, stream);
}

ViewRenderer::ViewRenderer(std::shared_ptr<const StitchPlan> plan, const ViewSettings& settings,
                           Output output, Stream stream)
    : plan_(std::move(plan)),
      output_(std::move(output)),
      spanned_output_(with_span(output_, *plan_->rig, settings.framing.span)),
      is_map_(is_top_down(output_)),
      size_(settings.size),
      view_(settings.view),
      interpolation_(resolve(settings.interpolation, size_, stream.backend())),
      look_(look_in_force(output_, settings.framing.look)),
      keep_inside_(settings.keep_inside),
      keeper_(plan_->coverage, output_, size_),
      panorama_(framed_panorama(spanned_output_, look_, size_.width, size_.height)),
      drawn_look_(look_),
      tiled_look_(look_),
      tiles_(*plan_->rig, tile_panorama(panorama_, plan_->tiled_cameras, stream),
             style_of(view_, interpolation_), stream.backend()),
      scales_(plan_->cameras, panorama_),
      band_maps_(*plan_, view_, stream),
      side_(stream.backend()) {}

void ViewRenderer::steer(const Look& look, bool keep_inside) {
  check_look(output_, look);
  look_ = look_in_force(output_, look);
  keep_inside_ = keep_inside;
}

void ViewRenderer::set_span(double span) {
  Output spanned = with_span(output_, *plan_->rig, span);
  is_tiled_ = is_tiled_ && spanned.span == spanned_output_.span;
  spanned_output_ = std::move(spanned);
}

Look ViewRenderer::drawn_look() const {
  Look look = drawn_look_;
  if (look.fov == 0) look.fov = spanned_output_.fov;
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

void ViewRenderer::turn(const RigAnalysis& analysis, const CameraSet& live, Stream stream) {
  const auto& pose = analysis.pose();
  const Look on_rig = pose ? look_along(to_local(*pose, axes_of_look(look_)), look_.fov) : look_;
  const Look look = keep_inside_ ? keeper_.nearest_to(on_rig, live) : on_rig;
  drawn_look_ = look == on_rig ? look_
                : pose         ? look_along(to_world(*pose, axes_of_look(look)), look.fov)
                               : look;
  has_moved_ = look != tiled_look_;
  if (!is_tiled_ || has_moved_ || tiles_.tiling().needs_room()) {
    is_tiled_ = false;
    culled_for_.reset();
    tiled_look_ = look;
    panorama_ = framed_panorama(spanned_output_, is_map_ ? look_ : look, size_.width, size_.height);
    // A map takes no pitch or roll from a look, but it does undo the rig's.
    if (is_map_ && pose) panorama_.axes = to_local(*pose, panorama_.axes);
    side_.run(stream, [&](Stream own) { tiles_.set_view(panorama_, own); });
    scales_.set_view(panorama_);
    is_tiled_ = true;
  }
  blend_ = blend_for(analysis.settings());
}

/// `shown` becomes nothing where it would take in much of the sphere.
void ViewRenderer::add_shown_directions(std::optional<kernels::ShownDirections>& shown) const {
  // A pixel reads the nodes around it.
  double margin = 0;
  for (const Footprint& camera : plan_->cameras) {
    margin = std::max(margin, 3 * camera.grid().step / camera.model().pixels_per_radian());
  }
  const kernels::Cone& cone = scales_.shown();
  if (!shown || shown->count == kernels::ShownDirections::most_cones ||
      cone.radius + margin >= kernels::pi) {
    shown.reset();
    return;
  }
  const double latitude = latitude_bound(panorama_) + margin;
  shown->cones[shown->count++] = {
      to_float(cone.axis), static_cast<float>(std::cos(cone.radius + margin)),
      to_float(panorama_.axes.y),
      latitude < kernels::pi / 2 ? static_cast<float>(std::sin(latitude)) : HUGE_VALF};
}

CameraPyramid::Detail ViewRenderer::detail() const {
  return interpolation_ == Interpolation::bicubic ? CameraPyramid::Detail::sharp
                                                  : CameraPyramid::Detail::plain;
}

/// True if it needs more than the finest level.
bool ViewRenderer::choose_levels(const CameraPyramid& pyramid) {
  if (view_ != View::mask) chosen_ = choose_sources(pyramid, plan_->cameras, scales_, detail());
  return std::ranges::any_of(chosen_.choices, [](const auto& choice) { return choice.level > 0; });
}

void ViewRenderer::cull(RigAnalysis& analysis, Stream stream) {
  const std::tuple wanted{analysis.geometry_version(), blend_.blending.seam_slope,
                          blend_.corrected_within, chosen_.ladder};
  if (culled_for_ == wanted) return;
  side_.run(stream, [&](Stream own) {
    tiles_.cull(analysis.live_cameras(), analysis.seam_maps(own).in_back_end(), blend_.blending,
                blend_.corrected_within, chosen_.ladder, own);
  });
  culled_for_ = wanted;
}

void ViewRenderer::draw(RigAnalysis& analysis, const BandMaps& bands, const Frame& output,
                        Stream stream) {
  const SeamMaps& seams = analysis.seam_maps(stream);
  side_.join(stream);
  if (view_ == View::mask) {
    launch(kernels::TileMaskJob{tiles_.culled_tiles(), view_of(output.planes[0])}, stream);
    return;
  }
  const std::span sources = std::span(sources_).first(chosen_.choices.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const int camera = chosen_.choices[i].camera;
    sources[i].maps = seams.on_host()[camera];
    if (blend_.bands) sources[i].maps.bands = bands.of_camera(camera);
  }
  const bool coarse_shifts = seams.node_spacing() >= 4 * typical_pixel(panorama_);
  tiles_.draw(analysis.cameras().frames(), sources, analysis.corrections(), coarse_shifts, output,
              stream);
}

}  // namespace seamline

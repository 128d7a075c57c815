#include "gst/stitchmask/stitch_setup.h"

#include <algorithm>
#include <utility>

#include "gst/caps/caps.h"
#include "gst/gobject/errors.h"
#include "gst/plugin.h"
#include "gst/stitchmask/camera_pad.h"

namespace seamline::gst {
namespace {

std::string text_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// With the view's name before the reason.
[[noreturn]] void rethrow_for(const ViewPad& view, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    throw Error(error.kind(), view.prefix() + error.what());
  }
}

}  // namespace

StitchSetup::StitchSetup(Accelerator& accelerator, StitchControls& controls)
    : accelerator_(accelerator),
      element_(accelerator.element()),
      controls_(controls),
      rig_(controls.accepted_rig()),
      wanted_rig_(rig_),
      builder_(accelerator) {
  // Once the clock runs, building would make the first frames late.
  follow_pads();
  for (ViewStream& view : views_) {
    try {
      view.guess_size(rig());
    } catch (const Error&) {
      rethrow_for(view.pad(), std::current_exception());
    }
  }
  request_build();
  // The sizes were only guesses, so what failed is tried again.
  if (auto result = builder_.take_result(true)) adopt(std::move(*result));
  requested_.reset();
  publish_settings();
  controls_.rig.set(rig_.rig);
  controls_.corrected_rig.set(rig_.rig);
}

StitchSetup::~StitchSetup() {
  views_.clear();
  builder_.retire(std::move(stitch_));
}

bool StitchSetup::waits_for_views(bool live) const {
  return !live || std::ranges::count_if(ViewPad::all_of(element_),
                                        [](const auto& view) { return view->is_linked(); }) <= 1;
}

void StitchSetup::wait_for_views(bool live) {
  for (const ViewStream& view : views_) {
    PadQueue& queue = view.pad().queue();
    while (waits_for_views(live) && view.pad().is_linked() && queue.is_open() &&
           !queue.wait_until_idle(std::chrono::milliseconds(10))) {
    }
  }
}

/// True if a view has new settings.
bool StitchSetup::follow_pads() {
  std::vector<ViewPad::Reference> pads = ViewPad::all_of(element_);
  views_.remove_if([&](const ViewStream& view) {
    return std::ranges::none_of(pads, [&](const auto& pad) { return &*pad == &view.pad(); });
  });
  for (ViewPad::Reference& pad : pads) {
    if (std::ranges::none_of(views_,
                             [&](const ViewStream& view) { return &view.pad() == &*pad; })) {
      views_.emplace_back(accelerator_, std::move(pad), next_number_++);
    }
  }
  bool changed = false;
  for (ViewStream& view : views_) changed = view.follow_settings() || changed;
  return changed;
}

void StitchSetup::negotiate(const OutputTimeline& timeline, bool live) {
  for (ViewStream& view : views_) view.negotiate(wanted_rig_.rig);
  wait_for_views(live);
  // Views that are there from the start begin with the same frame, unless one blocks.
  constexpr auto patience = std::chrono::milliseconds(250);
  for (ViewStream& view : views_) {
    if (!requested_) view.pad().queue().wait_until_idle(patience);
    try {
      view.finish_negotiation(timeline);
    } catch (const std::exception&) {
      refuse_view(view, std::current_exception(), nullptr);
    }
  }
}

void StitchSetup::follow_rig() {
  const std::uint64_t version = controls_.rig_version();
  if (std::exchange(rig_version_, version) == version) return;
  const LoadedRig accepted = controls_.accepted_rig();
  if (!accepted.rig) return;
  try {
    for (const auto& camera : CameraPad::all_of(element_)) {
      // A camera that is out of the picture cannot spoil it, and may be what the new rig drops.
      const auto format = camera->format();
      if (format && controls_.stats.is_showing(camera->input())) {
        check_input(*accepted.rig, camera->input(), frame_format_of(*format));
      }
    }
    is_published_ = false;
    wanted_rig_ = accepted;
    if (wanted_rig_.rig == rig_.rig) rig_ = wanted_rig_;
  } catch (const Error& error) {
    controls_.refuse_rig(accepted.rig, wanted_rig_, error.what());
  }
}

void StitchSetup::request_build() {
  StitcherBuilder::Request request{
      wanted_rig_.rig, controls_.settings.accepted(), {}, wanted_rig_.as_read};
  for (const ViewStream& view : views_) {
    if (const auto config = view.config()) request.views.emplace(view.number(), *config);
  }
  if (requested_ && requested_->is_built_like(request)) return;
  requested_ = request;
  builder_.request(std::move(request));
}

void StitchSetup::update(const OutputTimeline& timeline, bool live) {
  const std::uint64_t version = controls_.settings.version();
  if (follow_pads() || std::exchange(settings_version_, version) != version) is_published_ = false;
  follow_rig();
  negotiate(timeline, live);
  request_build();
  const bool lacks_picture = std::ranges::any_of(views_, [](const ViewStream& view) {
    return view.is_wanted() && view.is_negotiated() && !view.can_draw();
  });
  if (auto result =
          builder_.take_result(!controls_.on_air || (lacks_picture && waits_for_views(live)))) {
    const StitcherBuilder::Result failures{
        {}, result->asked, result->rig_failure, result->settings_failure, result->view_failures};
    adopt(std::move(*result));
    refuse_failures(failures);
  }
  if (!is_published_ && builder_.is_idle()) publish_settings();
}

void StitchSetup::follow_steadying() {
  const ContextGuard context = accelerator_.guard();
  analysis()->motion().set(controls_.settings.accepted().steadying());
}

void StitchSetup::follow_alignment(GstClockTime running_time) {
  RigMotion& motion = analysis()->motion();
  const std::shared_ptr<const Rig> corrected = motion.corrected_rig();
  const bool corrects = controls_.settings.accepted().recalibrate == Recalibrate::automatic;
  controls_.corrected_rig.set(corrected);
  if (corrects && corrected != rig_.rig && !has_new_rig() &&
      std::exchange(last_correction_, corrected) != corrected) {
    controls_.correct_rig(rig_.rig, corrected);
  }
  for (const Misalignment& moved : motion.take_news()) {
    controls_.stats.post_misalignment(moved, corrected->cameras[moved.camera].input, corrects,
                                      running_time);
  }
}

void StitchSetup::adopt(StitcherBuilder::Result result) {
  RigAnalysis* const next = result.stitch.analysis.get();
  if (analysis() != nullptr && next != analysis() && controls_.stats.frames() > 0) {
    const ContextGuard context = accelerator_.guard();
    analysis()->apply_results(accelerator_.stream());
    next->continue_from(*analysis(), accelerator_.stream());
    GST_INFO_OBJECT(element_, "a new analysis goes on from the old one's results");
  }
  std::swap(stitch_, result.stitch);
  for (ViewStream& view : views_) {
    const auto built = stitch_.views.find(view.number());
    view.set_built(built != stitch_.views.end() ? built->second.get() : nullptr);
  }
  builder_.retire(std::move(result.stitch));
  if (stitch_.request.rig && stitch_.request.rig != rig_.rig) {
    rig_ = {wanted_rig_.source, stitch_.request.rig, stitch_.request.rig_as_read};
    controls_.rig.set(rig_.rig);
    controls_.corrected_rig.set(rig_.rig);
  }
  is_published_ = false;
}

void StitchSetup::refuse_failures(const StitcherBuilder::Result& result) {
  if (result.rig_failure) controls_.refuse_rig(result.asked.rig, rig_, text_of(result.rig_failure));
  if (result.settings_failure) {
    if (!controls_.on_air) std::rethrow_exception(result.settings_failure);
    controls_.settings.overrule([&](StitchSettings& settings) {
      if (settings == result.asked.settings) settings = stitch_.request.settings;
    });
    post_warning(element_, text_of(result.settings_failure) + ". The old settings stay");
  }
  for (ViewStream& view : views_) {
    const auto failure = result.view_failures.find(view.number());
    if (failure != result.view_failures.end() && view.is_negotiated()) {
      refuse_view(view, failure->second, &result.asked.views.at(view.number()));
    }
  }
}

/// On air, a view's fault never costs the other views.
void StitchSetup::refuse_view(ViewStream& view, const std::exception_ptr& failure,
                              const ViewConfig* asked) {
  const std::string reason = view.pad().prefix() + text_of(failure);
  if (controls_.on_air && asked != nullptr && view.can_draw()) {
    const ViewProperties old = view.built()->config.properties;
    view.pad().settings().overrule([&](ViewProperties& settings) {
      if (!asked->is_built_like({asked->size, settings})) return;
      if (settings.projection != old.projection)
        settings.fov = view.built()->renderer.drawn_look().fov;
      settings.projection = old.projection;
      settings.crop = old.crop;
      settings.interpolation = old.interpolation;
      settings.view = old.view;
    });
    post_warning(element_, reason + ". The old settings stay");
  } else if (controls_.on_air && controls_.views.may_come_and_go()) {
    post_warning(element_, reason + ". It gives no frames until that changes");
  } else {
    rethrow_for(view.pad(), failure);
  }
}

void StitchSetup::publish_settings() {
  if (analysis() == nullptr) return;
  auto properties = stitch_properties_of(element_);
  StitchSettings in_force = analysis()->settings();
  in_force.view = views_.front().settings().view;
  if (const BuiltView* first = views_.front().built()) {
    in_force = first->renderer.settings_in_force(in_force);
    gst_structure_set(properties.get(), "projection", G_TYPE_STRING,
                      first->renderer.output().projection.c_str(), nullptr);
  }
  note_choices(element_, in_force, properties.get());
  const std::string path = rig_.source.data.empty() ? rig_.source.path : "";
  gst_structure_set(properties.get(), "rig", G_TYPE_STRING,
                    take_string(g_utf8_make_valid(path.c_str(), -1)).c_str(), nullptr);
  controls_.stats.set_properties(std::move(properties));
  is_published_ = true;
}

}  // namespace seamline::gst

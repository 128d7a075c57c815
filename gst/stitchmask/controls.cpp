#include "gst/stitchmask/controls.h"

#include "core/stitch/settings.h"
#include "core/stitch/view/panorama_model.h"
#include "gst/base/rig_loading.h"
#include "gst/gobject/errors.h"
#include "gst/plugin.h"

namespace seamline::gst {

void StitchControls::start() {
  const std::scoped_lock lock(rig_mutex_);
  rig_is_new_ = on_air = flushed = false;
  rig_version_ = 0;
  settings.accept_all();
  for (const auto& view : ViewPad::all_of(element_)) view->settings().accept_all();
  const RigSource source = wanted_rig_.get();
  const auto loaded = std::make_shared<const Rig>(load_rig(element_, source.path, source.data));
  accepted_rig_.set({source, loaded, loaded});
}

void StitchControls::stop() {
  const std::scoped_lock lock(rig_mutex_);
  on_air = false;
  accepted_rig_.set({});
  rig.set(nullptr);
}

void StitchControls::note_new_rig(bool is_path) {
  if (is_path && accepted_rig().rig) {
    wanted_rig_.update([](RigSource& source) {
      if (!source.path.empty()) source.data.clear();
    });
  }
  rig_is_new_ = true;
}

void StitchControls::review(GParamSpec* property) {
  // First, as the other properties of the same call may be meant for it.
  if (rig_is_new_.exchange(false)) review_rig();
  views.first().review(property);
  if (!ReviewedSettings<RigProperties>::has(property)) return;
  const auto objection = settings.review(property, [&](const RigProperties& wanted) {
    const auto accepted = accepted_rig().rig;
    if (on_air && accepted) check_settings(wanted, static_cast<int>(accepted->cameras.size()));
  });
  if (objection) post_warning(element_, *objection + ". The old settings stay");
}

/// Throws unless it suits the settings as they are, or as the same call is about to make them.
void StitchControls::check_settings_with(const Rig& new_rig) {
  const auto check_either = [](auto& reviewed, const auto& check) {
    try {
      check(reviewed.wanted().get());
    } catch (const std::exception&) {
      check(reviewed.accepted());
    }
  };
  check_either(settings, [&](const RigProperties& shared) {
    check_settings(shared, static_cast<int>(new_rig.cameras.size()));
  });
  for (const auto& view : ViewPad::all_of(element_)) {
    if (!view->is_linked()) continue;
    check_either(view->settings(),
                 [&](const ViewProperties& own) { framed_output(new_rig, own.framing()); });
  }
}

void StitchControls::review_rig() {
  const std::scoped_lock lock(rig_mutex_);
  const LoadedRig old = accepted_rig_.get();
  if (!old.rig) return;
  const RigSource source = wanted_rig_.get();
  try {
    auto loaded = std::make_shared<const Rig>(load_rig(element_, source.path, source.data));
    if (to_json(*loaded) == to_json(*old.rig)) {
      GST_INFO_OBJECT(element_, "the rig is the same as before");
      loaded = old.rig;
    }
    check_settings_with(*loaded);
    accepted_rig_.set({source, loaded, loaded == old.rig ? old.as_read : loaded});
    ++rig_version_;
    for (const auto& view : ViewPad::all_of(element_)) view->change_guarding_rig(loaded);
  } catch (const std::exception& error) {
    refuse_rig(old.rig, old, error.what());
  }
}

void StitchControls::correct_rig(const std::shared_ptr<const Rig>& old,
                                 std::shared_ptr<const Rig> corrected) {
  const std::scoped_lock lock(rig_mutex_);
  LoadedRig loaded = accepted_rig_.get();
  if (loaded.rig != old) return;
  loaded.rig = std::move(corrected);
  accepted_rig_.set(std::move(loaded));
  ++rig_version_;
}

void StitchControls::refuse_rig(const std::shared_ptr<const Rig>& bad, const LoadedRig& old,
                                const std::string& reason) {
  const std::scoped_lock lock(rig_mutex_);
  if (accepted_rig().rig == bad) {
    accepted_rig_.set(old);
    ++rig_version_;
    wanted_rig_.set(old.source);
  }
  post_warning(element_, reason + ". The old rig stays");
}

}  // namespace seamline::gst

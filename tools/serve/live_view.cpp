#include "tools/serve/live_view.h"

#include "core/runtime/arguments.h"
#include "core/stitch/view/auto_crop.h"
#include "gst/input/wiring.h"
#include "tools/serve/outline.h"
#include "tools/serve/settings.h"

namespace seamline::serve {
namespace {

constexpr double view_preview_side = 640;

}  // namespace

LiveView::LiveView(Studio& studio, const ShowView& view, SavedState& saved, bool has_sound)
    : studio_(studio),
      spec_(view),
      saved_(saved),
      pad_(studio.add_view()),
      preview_(studio, [this] { return preview_picture(); }),
      presets_(view.presets) {
  try {
    apply_settings(pad_.settings, view.settings);
    restore();
    follow_framing();
    encoded_ = std::make_unique<EncodedView>(studio, pad_.output.get(), view, has_sound);
  } catch (const std::exception& error) {
    std::string problem = error.what();
    // The commands' checks call a setting by its option.
    for (const std::string option : {"--size", "--encoder"}) {
      for (std::size_t at = 0; (at = problem.find(option)) != std::string::npos;)
        problem.erase(at, 2);
    }
    refuse(view.place + ": " + problem);
  }
  gst::add_probe(pad_.output.get(), GST_PAD_PROBE_TYPE_BUFFER,
                 [this](GstPad*, GstPadProbeInfo* info) {
                   see_frame(GST_PAD_PROBE_INFO_BUFFER(info));
                   return GST_PAD_PROBE_OK;
                 });
}

Json LiveView::basis_of(const std::string& setting) const {
  // An angle means something else in another projection.
  return Json::array(
      {spec_.settings.value(setting, Json()), spec_.settings.value("projection", Json())});
}

void LiveView::restore() {
  Json changes = Json::object();
  const auto restore_setting = [&](const std::string& name) {
    saved_.restore(spec_.name + ' ' + name, basis_of(name), [&](const Json& value) {
      Json tried = changes;
      tried[name] = value;
      changed_view(pad_.settings, tried, studio_.rig());
      changes = tried;
    });
  };
  // The projection and the field of view limit each other, and 0 suits any projection.
  const Json fov = settings()["fov"];
  changes["fov"] = 0;
  restore_setting("projection");
  if (!changes.contains("projection")) changes["fov"] = fov;
  for (const GParamSpec* setting : settings_in(pad_.settings)) restore_setting(setting->name);
  apply_settings(pad_.settings, changes);
  saved_.restore(spec_.name + " presets", spec_.presets, [&](const Json& presets) {
    for (const Json& preset : presets.get<std::vector<Json>>()) {
      as_label("name", preset.at("name"));
      changed_look({}, preset);
    }
    presets_ = presets;
  });
}

Json LiveView::settings() const { return settings_of(pad_.settings); }

void LiveView::change(Json changes) {
  const Json before = settings();
  const Json wanted = changed_view(pad_.settings, changes, studio_.rig());
  if (before["follow"] != "off" && wanted["follow"] == "off" &&
      before["projection"] == wanted["projection"]) {
    Json look = json_of(drawn().look);
    look.update(changes);
    changes = look;
  }
  // The file's field of view need not suit the saved projection.
  if (changes.contains("projection"))
    saved_.set(spec_.name + " fov", basis_of("fov"), wanted["fov"]);
  apply_settings(pad_.settings, changes);
  for (const auto& field : changes.items())
    saved_.set(spec_.name + ' ' + field.key(), basis_of(field.key()), field.value());
  follow_framing();
}

void LiveView::check_with(const Rig& rig) const {
  changed_view(pad_.settings, Json::object(), rig);
}

Json::iterator LiveView::find_preset(const std::string& name) {
  return std::find_if(presets_.begin(), presets_.end(),
                      [&](const Json& preset) { return preset["name"] == name; });
}

void LiveView::save_presets() { saved_.set(spec_.name + " presets", spec_.presets, presets_); }

Json LiveView::save_preset(const std::string& name, const Json& angles) {
  expect_fields(angles, {"yaw", "pitch", "roll", "fov"});
  if (as_label("A preset's name", name).empty()) refuse("A preset needs a name");
  // The last frame may be older than the last move.
  const Json now = settings();
  Json preset =
      json_of(changed_look(now["follow"] == "off" ? framing_of(now).look : drawn().look, angles));
  changed_view(pad_.settings, preset, studio_.rig());
  preset["name"] = name;
  if (const auto old = find_preset(name); old != presets_.end()) {
    *old = preset;
  } else if (presets_.size() < max_presets) {
    presets_.push_back(preset);
  } else {
    throw Refusal(Status::conflict, "A view has up to " + std::to_string(max_presets) + " presets");
  }
  save_presets();
  return preset;
}

void LiveView::remove_preset(const std::string& name) {
  const auto preset = find_preset(name);
  if (preset == presets_.end()) throw Refusal(Status::not_found, "There is no such preset");
  presets_.erase(preset);
  save_presets();
}

void LiveView::recall_preset(const std::string& name) {
  const auto preset = find_preset(name);
  if (preset == presets_.end()) throw Refusal(Status::not_found, "There is no such preset");
  Json changes = json_of(changed_look({}, *preset));
  changes["follow"] = "off";
  change(changes);
}

void LiveView::see_frame(GstBuffer* frame) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(frame, "SeamlineViewMeta");
  if (meta == nullptr) return;
  const GstStructure* fields = gst_custom_meta_get_structure(meta);
  Drawn drawn{gst_structure_get_string(fields, "projection")};
  gst_structure_get(fields, "yaw", G_TYPE_DOUBLE, &drawn.look.yaw, "pitch", G_TYPE_DOUBLE,
                    &drawn.look.pitch, "roll", G_TYPE_DOUBLE, &drawn.look.roll, "fov",
                    G_TYPE_DOUBLE, &drawn.look.fov, nullptr);
  preview_.steer(drawn.projection, drawn.look);
  const std::scoped_lock lock(mutex_);
  drawn_ = drawn;
}

LiveView::Drawn LiveView::drawn() const {
  const std::scoped_lock lock(mutex_);
  Drawn drawn = drawn_ && drawn_->projection == output_.projection
                    ? *drawn_
                    : Drawn{output_.projection, framing_of(settings()).look};
  if (drawn.look.fov == 0) drawn.look.fov = output_.fov;
  return drawn;
}

/// An automatic crop is slow to find, so it is found only when the stitcher would.
void LiveView::follow_framing() {
  const Json now = settings();
  const Json key = Json::array({studio_.rig_version(), now["projection"], now["crop"]});
  if (std::exchange(framed_for_, key) == key) return;
  const Framing framing = framing_of(now);
  output_ = cropped_output(studio_.rig(), framing, size());
  const bool zooms = now["follow"] != "off" || now["keep-inside"] == true;
  const auto area = zooms ? std::nullopt : area_on_sphere(studio_.rig(), framing, size());
  const std::scoped_lock lock(mutex_);
  area_ = area;
}

Preview::Picture LiveView::preview_picture() const {
  const double scale = std::min(1.0, view_preview_side / std::max(size().width, size().height));
  const Size small{output::even_side(scale * size().width + 0.5),
                   output::even_side(scale * size().height + 0.5)};
  // The preview is steered by the view's own frames.
  Json copied = settings();
  for (const char* name : {"yaw", "pitch", "roll", "fov", "follow", "keep-inside"})
    copied.erase(name);
  copied["projection"] = output_.projection;
  return {small, 0, small.height, encoded_->counts().fps, copied, drawn().look, spec_.scoreboard};
}

output::Destination LiveView::destination(const std::string& file, bool live) const {
  GDateTime* now = g_date_time_new_now_local();
  const tags::Date date{g_date_time_to_unix(now),
                        static_cast<int>(g_date_time_get_utc_offset(now) / G_TIME_SPAN_SECOND)};
  g_date_time_unref(now);
  const std::scoped_lock lock(mutex_);
  return {&output::container_of(file), file, live, area_, {.date = date}};
}

Json LiveView::describe() const {
  const Look look = drawn().look;
  Json outline = Json::array();
  for (const Bearing& point :
       outline_of(with_span(output_, studio_.rig(), settings()["span"]), look, size())) {
    outline.push_back({std::round(100 * point.yaw) / 100, std::round(100 * point.pitch) / 100});
  }
  const EncodedView::Counts counts = encoded_->counts();
  return {{"name", spec_.name},
          {"width", size().width},
          {"height", size().height},
          {"scoreboard", spec_.scoreboard},
          {"settings", settings()},
          {"look", json_of(look)},
          {"max-fov", widest_useful_fov(output_)},
          {"outline", outline},
          {"presets", presets_},
          {"frames", counts.frames},
          {"dropped-frames", counts.dropped}};
}

void LiveView::tick() {
  follow_framing();
  preview_.tick();
}

}  // namespace seamline::serve

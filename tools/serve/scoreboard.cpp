#include "tools/serve/scoreboard.h"

#include "gst/input/wiring.h"

namespace seamline::serve {
namespace {

constexpr double longest_clock = 100 * 3600 - 1;

double unix_seconds() { return 1e-6 * static_cast<double>(g_get_real_time()); }

}  // namespace

Scoreboard::Scoreboard(SavedState& saved)
    : saved_(saved),
      fields_({{"home", "Home"},
               {"away", "Away"},
               {"home-score", 0},
               {"away-score", 0},
               {"clock", 0.0},
               {"clock-running", false},
               {"visible", true}}) {
  saved_.restore("score", nullptr, [&](const Json& score) {
    const double set_at = score.at("clock-set-at");
    take(score.at("fields"));
    clock_set_at_ = std::min(set_at, clock_set_at_);
  });
}

Json Scoreboard::get() const {
  Json fields = fields_;
  if (const double clock = fields["clock"]; fields["clock-running"] && clock >= 0)
    fields["clock"] = std::clamp(clock + unix_seconds() - clock_set_at_, 0.0, longest_clock);
  return fields;
}

void Scoreboard::take(const Json& changes) {
  expect_fields(changes,
                {"home", "away", "home-score", "away-score", "clock", "clock-running", "visible"});
  Json fields = get();
  fields.update(changes);
  for (const char* name : {"home", "away"}) as_label(name, fields[name]);
  for (const char* name : {"home-score", "away-score"})
    fields[name] = as_integer(name, fields[name], 0, 999);
  for (const char* name : {"clock-running", "visible"}) as_flag(name, fields[name]);
  as_number("clock", fields["clock"], -1, longest_clock);
  fields_ = fields;
  clock_set_at_ = unix_seconds();
}

void Scoreboard::change(const Json& changes) {
  take(changes);
  saved_.set("score", nullptr, {{"fields", fields_}, {"clock-set-at", clock_set_at_}});
  for (const auto& overlay : overlays_)
    show_on(overlay.get(), changes.contains("clock") || changes.contains("clock-running"));
}

gst::Owned<GstElement> Scoreboard::make_overlay() {
  GstElement* overlay = overlays_.emplace_back(gst::make_element("scoreboard")).get();
  show_on(overlay, true);
  return gst::adopt(GST_ELEMENT(gst_object_ref(overlay)));
}

void Scoreboard::tick() {
  std::erase_if(overlays_,
                [](const auto& overlay) { return GST_OBJECT_REFCOUNT_VALUE(overlay.get()) == 1; });
  for (const auto& overlay : overlays_) {
    double shown = 0;
    g_object_get(overlay.get(), "clock", &shown, nullptr);
    if (std::abs(shown - get()["clock"].get<double>()) > 0.5) show_on(overlay.get(), true);
  }
}

void Scoreboard::show_on(GstElement* overlay, bool with_clock) const {
  const Json now = get();
  g_object_set(overlay, "home", now["home"].get<std::string>().c_str(), "away",
               now["away"].get<std::string>().c_str(), "home-score", now["home-score"].get<guint>(),
               "away-score", now["away-score"].get<guint>(), "visible",
               gboolean{now["visible"].get<bool>()}, nullptr);
  if (!with_clock) return;
  g_object_set(overlay, "clock", now["clock"].get<double>(), "clock-running",
               gboolean{now["clock-running"].get<bool>()}, nullptr);
}

}  // namespace seamline::serve

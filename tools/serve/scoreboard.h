#pragma once

#include <vector>

#include "gst/gobject/owned.h"
#include "tools/serve/saved_state.h"

namespace seamline::serve {

/// The teams, the score and the clock, and the elements that draw them. The clock goes by the time
/// of day, so that it runs on through a restart.
class Scoreboard {
 public:
  explicit Scoreboard(SavedState& saved);

  [[nodiscard]] Json get() const;
  /// Throws, and changes nothing, if any field is bad.
  void change(const Json& changes);

  /// It is kept up to date while it is in a bin.
  gst::Owned<GstElement> make_overlay();
  /// Corrects the overlays' clocks, which stand still while they get no frames.
  void tick();

 private:
  void take(const Json& changes);
  void show_on(GstElement* overlay, bool with_clock) const;

  SavedState& saved_;
  Json fields_;
  double clock_set_at_ = 0;  ///< In Unix time.
  std::vector<gst::Owned<GstElement>> overlays_;
};

}  // namespace seamline::serve

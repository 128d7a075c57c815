// A show while it runs: all that the API reads and changes.
#pragma once

#include <list>

#include "tools/serve/calibration.h"
#include "tools/serve/outline.h"
#include "tools/serve/view_output.h"

namespace seamline::serve {

class Service {
 public:
  /// Throws if the show cannot run on this machine.
  Service(const Show& show, SavedState& saved);

  /// `failed` gets the reason if the stitcher stops.
  void start(std::function<void(const std::string&)> failed);
  /// Ends the outputs. True once every recording is closed.
  bool finish();

  [[nodiscard]] Studio& studio() { return studio_; }
  [[nodiscard]] Files& files() { return files_; }
  [[nodiscard]] Calibration& calibration() { return calibration_; }
  [[nodiscard]] Preview& panorama_preview() { return panorama_preview_; }
  [[nodiscard]] Feed& state_feed() { return state_feed_; }
  [[nodiscard]] std::list<LiveView>& views() { return views_; }
  /// These two throw a Refusal if there is none.
  [[nodiscard]] LiveView& view(const std::string& name);
  [[nodiscard]] ViewOutput& output(const std::string& id);

  /// Every view's frames are leaving.
  [[nodiscard]] bool is_healthy();
  [[nodiscard]] std::size_t preview_clients();

  /// Each as the API gives it, or takes it.
  [[nodiscard]] Json state();
  [[nodiscard]] Json panorama();
  void change_panorama(const Json& changes);
  [[nodiscard]] Json field() const;
  void set_field(const Json& field);

 private:
  void add_sound();
  void tick();
  void follow_rig();
  [[nodiscard]] Json problems();
  [[nodiscard]] Json disk() const;
  [[nodiscard]] Preview::Picture panorama_picture();

  const Show& show_;
  SavedState& saved_;
  const std::string run_ = random_secret();
  Files files_;
  Studio studio_;
  std::list<LiveView> views_;
  std::optional<Branch> sound_;
  std::list<ViewOutput> outputs_;
  Calibration calibration_;
  PanoramaWindow window_;
  int window_version_;  ///< Of the rig.
  std::string panorama_view_ = "panorama";
  Preview panorama_preview_;
  Feed state_feed_{SOUP_WEBSOCKET_DATA_TEXT};
};

}  // namespace seamline::serve

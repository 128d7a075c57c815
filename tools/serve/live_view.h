// One of the show's views: its settings, its presets, and where it really looks.
#pragma once

#include "tools/output/destination.h"
#include "tools/serve/encoded_view.h"
#include "tools/serve/preview.h"

namespace seamline::serve {

class LiveView {
 public:
  /// Throws, with the view's line, if no encoder works.
  LiveView(Studio& studio, const ShowView& view, SavedState& saved, bool has_sound);

  [[nodiscard]] const ShowView& spec() const { return spec_; }
  [[nodiscard]] EncodedView& encoded() { return *encoded_; }
  [[nodiscard]] Preview& preview() { return preview_; }

  [[nodiscard]] Json settings() const;
  /// Throws, and changes nothing, if any is bad.
  void change(Json changes);
  /// Throws unless its settings suit the rig.
  void check_with(const Rig& rig) const;

  Json save_preset(const std::string& name, const Json& angles);
  /// These two throw a Refusal if there is none.
  void remove_preset(const std::string& name);
  void recall_preset(const std::string& name);

  /// For a video that starts now. Any thread may ask.
  [[nodiscard]] output::Destination destination(const std::string& file, bool live) const;

  /// As the API gives it.
  [[nodiscard]] Json describe() const;
  void tick();

 private:
  struct Drawn {
    std::string projection;
    Look look;
  };

  [[nodiscard]] Size size() const { return {spec_.encoding.width, spec_.encoding.height}; }
  [[nodiscard]] Json basis_of(const std::string& setting) const;
  [[nodiscard]] Drawn drawn() const;
  [[nodiscard]] Preview::Picture preview_picture() const;
  [[nodiscard]] Json::iterator find_preset(const std::string& name);
  void restore();
  void save_presets();
  void see_frame(GstBuffer* frame);
  void follow_framing();

  Studio& studio_;
  const ShowView& spec_;
  SavedState& saved_;
  Studio::ViewPad pad_;
  std::unique_ptr<EncodedView> encoded_;
  Preview preview_;
  Json presets_;
  Json framed_for_;  ///< What output_ was found for.
  Output output_;

  mutable std::mutex mutex_;  ///< Guards the rest.
  std::optional<Drawn> drawn_;
  std::optional<SphereArea> area_;
};

}  // namespace seamline::serve

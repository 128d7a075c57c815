// The one pipeline that takes the cameras and draws every view.
#pragma once

#include <map>

#include "tools/serve/cameras.h"
#include "tools/serve/main_loop.h"
#include "tools/serve/scoreboard.h"

namespace seamline::serve {

class Studio {
 public:
  /// One of stitchsrc's pads, and the pad inside that has the view's properties.
  struct ViewPad {
    gst::Owned<GstPad> output;
    GstObject* settings;
  };

  Studio(const Show& show, SavedState& saved);

  /// `failed` gets the reason if the stitcher stops, which only a new process mends.
  void start(std::function<void(const std::string&)> failed);

  [[nodiscard]] bool has_room() const { return views_ <= max_views; }
  /// Throws a Refusal if there is no room.
  ViewPad add_view();
  void remove_view(const ViewPad& view);
  [[nodiscard]] GstPad* camera_pad(int input) const;
  [[nodiscard]] GstPad* sound_pad() const;

  [[nodiscard]] const Rig& rig() const { return rig_; }
  /// It changes with the rig.
  [[nodiscard]] int rig_version() const { return rig_version_; }
  /// Puts it on air, and saves it. Throws if it does not suit the cameras.
  void set_rig(const Rig& rig);

  [[nodiscard]] Cameras& cameras() { return cameras_; }
  [[nodiscard]] Scoreboard& scoreboard() { return scoreboard_; }
  [[nodiscard]] gst::Owned<GstStructure> stats() const;
  [[nodiscard]] std::string backend() const;
  /// The stitcher's, of the last minute.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Warning {
    Clock::time_point time;
    bool is_a_cameras;  ///< Cameras tells of it in its own words.
  };

  void use_rig(const Rig& rig);
  void see(GstMessage* message);

  const Show& show_;
  SavedState& saved_;
  gst::Owned<GstElement> pipeline_;
  GstElement* source_;
  gst::Owned<GstElement> stitch_;
  Cameras cameras_;
  Scoreboard scoreboard_;
  Rig rig_;
  int rig_version_ = 0;
  int views_ = 0;
  std::map<std::string, Warning> warnings_;
  std::function<void(const std::string&)> failed_;
};

}  // namespace seamline::serve

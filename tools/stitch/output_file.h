#pragma once

#include <functional>
#include <memory>
#include <string>

#include "seamline/stitcher.h"
#include "tools/output/recorder.h"
#include "tools/stitch/moves.h"
#include "tools/stitch/stitch.h"

namespace seamline::stitch {

/// One output of the command: a view, its encoder and its file. It must outlive the pipeline's
/// streaming.
class OutputFile {
 public:
  /// What all outputs share.
  struct Shared {
    const Options& options;
    const Rig& rig;
    GstElement* stitch;  ///< The stitchmask.
    GstElement* source;  ///< It, or the stitchsrc around it.
    bool live;
    std::function<bool()> is_unrepeatable;
    tags::Capture capture;
  };

  /// Output 0 shows the pad `src`, and any other requests a pad. Throws for a bad option.
  OutputFile(const Shared& shared, int number);

  [[nodiscard]] GstPad* pad() const { return pad_; }
  /// The object that has its view's properties.
  [[nodiscard]] GstObject* view() const { return view_; }
  [[nodiscard]] Framing framing() const;
  [[nodiscard]] Size size() const { return size_; }
  /// True if it has `--follow`, and no path yet.
  [[nodiscard]] bool follows_play() const { return follows_play_; }
  /// Steers the view by this, and by nothing else.
  void take_path(CameraPath path);
  [[nodiscard]] bool takes_sound() const { return recipe_.sound != nullptr; }
  /// True if it should have sound, and GStreamer cannot give it any.
  [[nodiscard]] bool lacks_sound_encoder() const { return lacks_sound_encoder_; }
  void attach(GstPad* sound) { recorder().attach(finished_frames_, sound); }

  output::Recorder& recorder() { return *recorder_; }
  /// As Recorder's. A path that cannot be saved is a failure too.
  bool is_over();
  /// Keeps the files, and returns words such as "a.mp4 (3840x1920, 1:30.0, audio, 360 metadata)".
  /// Throws as Recorder::close() does.
  std::string close();

 private:
  output::Recipe recipe_;
  GstPad* pad_;
  GstPad* finished_frames_;  ///< The same, or its scoreboard's.
  GstObject* view_;
  Size size_;
  bool follows_play_ = false;
  bool lacks_sound_encoder_ = false;
  std::unique_ptr<PathWriter> path_writer_;
  std::unique_ptr<output::Recorder> recorder_;
};

}  // namespace seamline::stitch

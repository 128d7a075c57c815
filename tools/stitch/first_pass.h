// Looking ahead in recordings, by reading them twice.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string>

#include "seamline/stitcher.h"
#include "tools/stitch/console.h"
#include "tools/stitch/stitch.h"
#include "tools/stitch/synchronise.h"

namespace seamline::stitch {

void copy_property(gpointer from, gpointer to, const char* name);

/// Whether every camera is a local file, folder or playlist, and none is a pipe.
bool can_read_twice(const Options& options);

/// Runs the cameras through a stitchsrc of its own, and keeps no frame. It has the rig, the back
/// end and the cameras' times of the real pass, so a frame has the same stream time in both. Its
/// view is tiny and at the fastest camera's rate, and nothing is corrected or blended.
class FirstPass {
 public:
  struct Job {
    std::string title;  ///< Is printed before the progress.
    /// Gets the stitchmask before it starts, to give it properties, controllers and probes.
    std::function<void(GstElement*)> prepare;
    /// Gets each frame of the view with its stream time, on the stream's thread.
    std::function<void(GstBuffer*, GstClockTime)> on_frame;
    Size size{64, 32};
  };

  /// `model` is the real pass's stitchmask, with all of its properties but no drift yet. The
  /// synchroniser may be null.
  FirstPass(const Options& options, const Rig& rig, GstElement* model,
            const Synchroniser* synchroniser, Console& console)
      : options_(options),
        rig_(rig),
        model_(model),
        synchroniser_(synchroniser),
        console_(console) {}

  /// Goes from `--start` to `--duration`. An error is thrown if it comes before the first frame. A
  /// later one is a warning, so that the real pass can keep what there is of a damaged recording.
  void run(const Job& job) const;

 private:
  void copy_settings(GstElement* stitch) const;

  const Options& options_;
  const Rig& rig_;
  GstElement* model_;
  const Synchroniser* synchroniser_;
  Console& console_;
};

}  // namespace seamline::stitch

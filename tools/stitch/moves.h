// `--path` and `--save-path`: a view's moves, from a file and to one.
#pragma once

#include <gst/gst.h>
#include <mutex>
#include <string>

#include "core/stitch/view/camera_path.h"
#include "tools/output/recording_file.h"

namespace seamline::stitch {

/// Steers a view along the path, whose time 0 is the view's first frame. `view` has its properties.
void follow_path(GstObject* view, GstPad* pad, CameraPath path);

/// Writes down where each frame of a recording looks. The file is as safe as the recording's.
class PathWriter {
 public:
  /// Throws if the file cannot be written.
  PathWriter(const std::string& file, bool live) : file_(file, live) {}

  /// On the stream's thread. It throws nothing.
  void add(GstBuffer* frame, GstClockTime time);
  /// Why it has stopped writing; empty if it has not.
  [[nodiscard]] std::string failure() const;
  /// Keeps the file, and returns its name; empty if there was no frame. If the recording is not
  /// whole, the file replaces no other.
  std::string close(bool whole);

 private:
  mutable std::mutex mutex_;
  output::RecordingFile file_;
  std::string failure_;
  bool closed_ = false;
};

}  // namespace seamline::stitch

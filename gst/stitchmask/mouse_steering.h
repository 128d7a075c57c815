// Turns and zooms a view with the mouse, from the navigation events of a video sink.
#pragma once

#include <gst/gst.h>

#include <optional>

#include "kernels/geometry/vector.h"
#include "seamline/stitcher.h"

namespace seamline::gst {

/// The picture that the pointer is over.
struct SteeredPicture {
  Output output;  ///< From Stitcher::output().
  Size size;
};

class MouseSteering {
 public:
  /// The new look, if the event changes it. A drag with the first button takes the scene along, and
  /// the wheel zooms.
  std::optional<Look> follow(GstEvent* event, const SteeredPicture& picture, const Look& look);
  /// The new span of a top-down view, if the event is the wheel's. A drag turns such a view about
  /// its centre.
  static std::optional<double> zoomed_span(GstEvent* event, const SteeredPicture& picture,
                                           double span);

 private:
  std::optional<kernels::Double2> grip_;  ///< Where the pointer last was, while it drags.
};

}  // namespace seamline::gst

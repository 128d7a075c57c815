// `--scoreboard`, and the changes that `--score` and `--clock` make to it.
#pragma once

#include <gst/gst.h>

#include "tools/stitch/stitch.h"

namespace seamline::stitch {

/// Puts a scoreboard after the view's pad if the options ask for one, and returns the pad that then
/// gives the frames. Throws for a cue that it cannot read.
GstPad* add_scoreboard(GstElement* stitch, GstPad* view, const OutputOptions& options);

}  // namespace seamline::stitch

#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Where the first frame through this pad comes after time 0, as when the sound starts earlier,
/// shows it from time 0 as well. So too after a seek.
void show_first_frame_from_start(GstPad* frames);

}  // namespace seamline::gst

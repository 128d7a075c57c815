// Gets HDR's mastering display and light level into the file.
#pragma once

#include <gst/gst.h>

namespace seamline::output {

/// Adds the mastering display and light level in an H.265 encoder's input caps to each of its key
/// frames. The encoder must give a byte stream. Most hardware encoders pass this metadata on only
/// in their caps, which mp4mux does not store.
void add_mastering_sei(GstElement* encoder);

/// Scales the display's luminance in the caps that leave this pad, so that matroskamux stores the
/// true one. In GStreamer 1.22 and 1.28 alike it stores a fifth of what it is given.
void correct_luminance_for_matroska(GstPad* source);

}  // namespace seamline::output

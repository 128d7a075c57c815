#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Where a seek starts or stops in a pause, has a decoder give the frame that is held in it. Most
/// containers state the usual duration for that frame, so a decoder takes it to be over.
void hold_frames_at_ends_of_seeks(GstPad* packets, GstPad* frames);

}  // namespace seamline::gst

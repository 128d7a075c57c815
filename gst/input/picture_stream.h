#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Turns the bytes of a picture file, which parsebin leaves as they come, into a packet for each
/// picture. Returns the pad that has the packets: the same one if it had them already.
GstPad* frame_pictures(GstBin* bin, GstPad* stream, const GstCaps* caps);

}  // namespace seamline::gst

#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Turns each 16-bit PNG or TIFF file that passes the pad into a raw RGBA64 frame. GStreamer's
/// decoders keep 8 bits of them, or swap their channels. Other pictures pass, as do damaged ones.
void decode_deep_pictures(GstPad* pictures);

}  // namespace seamline::gst

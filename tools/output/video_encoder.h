// From the stitcher's raw video to parsed coded video.
#pragma once

#include <gst/gst.h>

#include <optional>
#include <string>

#include "gst/gobject/owned.h"
#include "tools/output/encoder_settings.h"

namespace seamline::output {

/// A bin with the pads `sink` and `src`, which asks upstream for the size, rate and format that it
/// needs. It starts with a queue of three frames, and ends with none.
///
/// Throws at once if a trial finds no encoder for the settings. The final choice is made when
/// stitchmask tells the cameras' depth and colours, and a failure then is an error on the bus. Any
/// other source is encoded in 8 bits.
gst::Owned<GstElement> make_video_encoder(const EncoderSettings& settings);

/// What the message tells the user, if it is such a bin's: its encoder, or those it passed over.
std::optional<std::string> encoder_note(GstMessage* message);

}  // namespace seamline::output

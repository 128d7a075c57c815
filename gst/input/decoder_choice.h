// Which decoders may take a stream, and in what order they are tried.
#pragma once

#include <gst/gst.h>

#include <string>
#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::gst {

struct DecoderChoice {
  Owned<GstElementFactory> decoder;
  Owned<GstElementFactory> parser;  ///< Null unless the decoder wants its packets in another form.
};

/// The best first. `packet` is the stream's first, or null.
std::vector<DecoderChoice> decoders_for(const GstCaps* caps, GstBuffer* packet, bool hardware);

/// What the best software decoder says of a key frame's colours; empty if it says nothing.
std::string colorimetry_by_software(GstCaps* caps, GstBuffer* key_frame);

}  // namespace seamline::gst

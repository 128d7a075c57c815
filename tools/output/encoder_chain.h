#pragma once

#include "gst/gobject/owned.h"
#include "tools/output/encoder_description.h"

namespace seamline::output {

/// The raw video that make_chain() takes.
gst::Owned<GstCaps> chain_caps(const Encoding& encoding, const EncoderSettings& settings);

/// A bin from raw to parsed coded video. Throws if an element or a property is refused.
gst::Owned<GstElement> make_chain(const Encoding& encoding, const EncoderSettings& settings);

}  // namespace seamline::output

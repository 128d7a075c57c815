// The elements around one encoder.
#pragma once

#include "gst/owned.h"
#include "tools/output/encoder_settings.h"
#include "tools/output/encoders.h"

namespace seamline::output {

/// A bin from raw to parsed coded video. Throws if a property of the user's is refused.
gst::Owned<GstElement> make_chain(const Encoder& encoder, const EncoderSettings& settings);

}  // namespace seamline::output

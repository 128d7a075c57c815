#pragma once

#include <gst/base/gstaggregator.h>

namespace seamline::gst {

/// Takes an AcceleratedAggregator's inputs to the very time, whatever the seek's flags. If they
/// refuse, playing goes on, or else an error is posted. GstAggregator alone would stop its thread
/// for the seek, and leave it stopped.
bool seek_inputs(GstAggregator* aggregator, GstEvent* seek);

}  // namespace seamline::gst

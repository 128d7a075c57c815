// The files that `seamline depth` writes.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "tools/depth/depth.h"
#include "tools/output/recorder.h"

namespace seamline::depth {

/// Throws if a name is of no kind that can be written, or is that of an input or another output.
void check_output_names(const Options& options);

/// Adds a recorder of the depth, and one of the picture if that is asked for.
void add_recorders(GstElement* stereo, const Options& options, bool live,
                   std::deque<output::Recorder>& recorders);

/// `camera-info` as JSON.
std::string camera_info_json(const GstStructure* info);

}  // namespace seamline::depth

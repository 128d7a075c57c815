// A simulated match through a rig's cameras, for the benchmark and examples/demo.
#pragma once

#include <gst/gst.h>

#include <filesystem>
#include <vector>

#include "seamline/rig.h"

namespace seamline::bench {

/// An appsrc for each input, which goes at the machine's own pace. Throws unless each camera has an
/// input of its own, and even sides.
std::vector<GstElement*> add_match_sources(GstBin* pipeline, const Rig& rig, double seconds);

/// Writes a video for each input into the folder, and returns their names.
std::vector<std::filesystem::path> film_match(const Rig& rig, double seconds,
                                              const std::filesystem::path& folder);

}  // namespace seamline::bench

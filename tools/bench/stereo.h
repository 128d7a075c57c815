#pragma once

#include <vector>

#include "seamline/stereo.h"
#include "tools/bench/workload.h"

namespace seamline::bench {

std::vector<Workload> stereo_workloads();

/// One of them: from raw cameras to depth in the left one's pixels, with the picture.
Workload depth_workload(const std::string& name, StereoMethod method, Backend backend);

}  // namespace seamline::bench

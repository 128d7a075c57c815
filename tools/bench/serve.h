#pragma once

#include "tools/bench/workload.h"

namespace seamline::bench {

/// `seamline serve` under ten previews. There are none in a build without the service.
std::vector<Workload> serve_workloads();
/// Those that take minutes, to see whether its memory grows.
std::vector<Workload> long_serve_workloads();

}  // namespace seamline::bench

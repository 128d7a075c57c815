#pragma once

#include <vector>

#include "tools/bench/workload.h"

namespace seamline::bench {

std::vector<Workload> follow_workloads();

}  // namespace seamline::bench

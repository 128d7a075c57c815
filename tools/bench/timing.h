#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "seamline/stream.h"
#include "tools/bench/workload.h"

namespace seamline::bench {

/// The median time of frame(n) for n = 0, 1, ..., after a few that are not counted.
///
/// With CUDA it is the time between two events around what frame() queues on the stream. The
/// caller keeps the data out of the cache, by taking set n % sets_to_defeat_cache() of it.
double median_milliseconds(Stream stream, const std::function<void(int)>& frame);

/// The same as a result, with the mean, the 99th percentile and, for CUDA, the host's time as
/// figures.
Result time_frames(Stream stream, const std::function<void(int)>& frame);

/// How many sets of data to go round, so that none is still cached when its turn comes again.
int sets_to_defeat_cache(std::size_t bytes_per_set);

/// By all programs on the GPU; 0 without one.
double used_device_bytes();

/// The GPU, if there is one, and the CPU.
std::string describe_hardware();

}  // namespace seamline::bench

#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/runtime/target.h"

namespace seamline::bench {

/// CUB's sum of 32-bit words, in 64 bits, all in device memory. As in CUB, a call with no work
/// memory only sets `work_size`.
void cub_sum(void* work, std::size_t& work_size, const std::uint32_t* words, int count,
             std::uint64_t* sum, kernels::Cuda target);

}  // namespace seamline::bench

#pragma once

#include <cuda_runtime.h>

#include <string>

#include "kernels/runtime/target.h"

namespace seamline::kernels {

/// Throws if a CUDA call failed. `action` completes "CUDA could not ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // The thread's last error would otherwise be blamed on its next launch.
  cudaGetLastError();
  throw CudaError(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status),
                  status == cudaErrorMemoryAllocation);
}

/// Call after each launch.
inline void check_launch(const char* action) { check(cudaGetLastError(), action); }

}  // namespace seamline::kernels

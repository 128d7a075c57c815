// A frame is a chain of small kernels. From Hopper on, each can be set up while the last one ends.
#pragma once

#include "kernels/cuda/check.cuh"
#include "kernels/runtime/target.h"

namespace seamline::kernels {

/// Before this, a chained kernel must not touch memory.
__device__ __forceinline__ void wait_for_last_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

/// Whether this GPU's code has that wait. All kernels are compiled for the same architectures.
inline bool can_chain(const void* kernel) {
  thread_local int known_device = -1;
  thread_local bool can = false;
  int device = 0;
  check(cudaGetDevice(&device), "find its device");
  if (device != known_device) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "load its kernels for this GPU");
    can = attributes.ptxVersion >= 90;
    known_device = device;
  }
  return can;
}

/// For a kernel that begins with wait_for_last_kernel().
template <class... Parameters, class... Arguments>
void launch_chained(const char* task, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                    cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{
      grid, block, 0, stream, &early, can_chain(reinterpret_cast<const void*>(kernel)) ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), task);
}

}  // namespace seamline::kernels

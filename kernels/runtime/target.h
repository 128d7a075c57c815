// The two back ends, as tags. An operation is a job struct and an overload of run() for each tag.
#pragma once

#include <stdexcept>
#include <string>

struct CUstream_st;

/// Marks arithmetic that both back ends share.
#ifdef __CUDACC__
#define SEAMLINE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define SEAMLINE_HOST_DEVICE inline __attribute__((always_inline))
#endif

/// Before a loop whose index must be known, for a GPU to keep an array in registers.
#ifdef __CUDA_ARCH__
#define SEAMLINE_UNROLL _Pragma("unroll")
#else
#define SEAMLINE_UNROLL
#endif

namespace seamline::kernels {

/// Work on host memory, finished when the call returns.
struct Cpu {};

/// Work on device memory, queued on a stream of the calling thread's current context.
struct Cuda {
  CUstream_st* stream;
};

class CudaError : public std::runtime_error {
 public:
  CudaError(const std::string& message, bool out_of_memory)
      : std::runtime_error(message), out_of_memory_(out_of_memory) {}
  [[nodiscard]] bool out_of_memory() const { return out_of_memory_; }

 private:
  bool out_of_memory_;
};

}  // namespace seamline::kernels

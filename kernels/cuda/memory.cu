#include "kernels/runtime/memory.h"

#include "kernels/cuda/check.cuh"

namespace seamline::kernels {

void* allocate(std::size_t bytes, Cuda) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes),
        ("allocate " + std::to_string(divide_up<std::size_t>(bytes, 1 << 20)) + " MiB").c_str());
  return memory;
}

void release(void* memory, Cuda) noexcept { cudaFree(memory); }

void* allocate_on_host(std::size_t bytes, Cuda) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "allocate host memory");
  return memory;
}

void release_on_host(void* memory, Cuda) noexcept { cudaFreeHost(memory); }

void run(const CopyJob& job, Cuda target) {
  if (job.rows == 0 || job.row_bytes == 0) return;
  const auto row_bytes = static_cast<std::ptrdiff_t>(job.row_bytes);
  const bool contiguous =
      job.rows == 1 || (job.source_stride == row_bytes && job.destination_stride == row_bytes);
  check(contiguous ? cudaMemcpyAsync(job.destination, job.source, job.row_bytes * job.rows,
                                     cudaMemcpyDefault, target.stream)
                   : cudaMemcpy2DAsync(job.destination, job.destination_stride, job.source,
                                       job.source_stride, job.row_bytes, job.rows,
                                       cudaMemcpyDefault, target.stream),
        "copy memory");
}

void wait(Cuda target) { check(cudaStreamSynchronize(target.stream), "finish its work"); }

CUstream_st* create_stream(Cuda) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

void destroy_stream(Cuda target) noexcept { cudaStreamDestroy(target.stream); }

}  // namespace seamline::kernels

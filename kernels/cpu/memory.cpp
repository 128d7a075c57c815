#include "kernels/runtime/memory.h"

#include <cstring>
#include <new>

namespace seamline::kernels {

void* allocate(std::size_t bytes, Cpu /*target*/) {
  return ::operator new(bytes, std::align_val_t{allocation_alignment});
}

void release(void* memory, Cpu /*target*/) noexcept {
  ::operator delete(memory, std::align_val_t{allocation_alignment});
}

void run(const CopyJob& job, Cpu /*target*/) {
  for (int y = 0; y < job.rows; ++y) {
    std::memcpy(static_cast<char*>(job.destination) + y * job.destination_stride,
                static_cast<const char*>(job.source) + y * job.source_stride, job.row_bytes);
  }
}

}  // namespace seamline::kernels

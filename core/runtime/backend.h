// The one place where the back end is chosen.
#pragma once

#include <memory>
#include <span>

#include "kernels/runtime/memory.h"
#include "kernels/runtime/target.h"
#include "seamline/error.h"
#include "seamline/plane.h"
#include "seamline/stream.h"
#include "seamline_config.h"

namespace seamline {

inline constexpr bool have_cuda = SEAMLINE_HAVE_CUDA != 0;

/// Calls work(kernels::Cpu) or work(kernels::Cuda).
template <class Work>
decltype(auto) dispatch(Stream stream, Work&& work) {
  if (stream.backend() == Backend::cpu) return work(kernels::Cpu{});
  if constexpr (have_cuda) {
    try {
      return work(kernels::Cuda{stream.handle()});
    } catch (const kernels::CudaError& error) {
      throw Error(error.out_of_memory() ? Error::Kind::out_of_memory : Error::Kind::device,
                  error.what());
    }
  } else {
    throw Error(Error::Kind::device, "Seamline was built without CUDA");
  }
}

/// For work that queues nothing, such as allocation.
template <class Work>
decltype(auto) dispatch(Backend backend, Work&& work) {
  return dispatch(backend == Backend::cpu ? Stream::cpu() : Stream::cuda(nullptr), work);
}

template <class Job>
void launch(const Job& job, Stream stream) {
  dispatch(stream, [&](auto target) { run(job, target); });
}

template <class Byte>
kernels::BasicPlaneView<Byte> view_of(const BasicPlane<Byte>& plane) {
  return {plane.data, plane.stride, plane.width, plane.height};
}

/// On a CUDA stream either side may be host memory.
inline void copy_bytes(const void* source, void* destination, std::size_t bytes, Stream stream) {
  launch(kernels::CopyJob{source, 0, destination, 0, bytes, 1}, stream);
}

/// Copies host values into new memory of the stream's back end, and waits.
template <class Value>
Buffer upload(std::span<const Value> values, Stream stream) {
  Buffer buffer(values.size_bytes(), stream.backend());
  if (!values.empty()) {
    launch(kernels::CopyJob{values.data(), 0, buffer.data(), 0, values.size_bytes(), 1}, stream);
    stream.wait();
  }
  return buffer;
}

/// Values in a back end's memory.
template <class Value>
class Array {
 public:
  Array() = default;
  /// Uninitialised.
  Array(std::size_t count, Backend backend) : buffer_(count * sizeof(Value), backend) {}
  Array(std::span<const Value> values, Stream stream) : buffer_(upload(values, stream)) {}

  /// Null if there are none.
  [[nodiscard]] Value* data() const { return reinterpret_cast<Value*>(buffer_.data()); }
  [[nodiscard]] std::size_t size() const { return buffer_.size() / sizeof(Value); }

  /// If it has to grow, the values are lost.
  Value* grow_to(std::size_t count, Backend backend) {
    if (count > size()) *this = Array(count, backend);
    return data();
  }

 private:
  Buffer buffer_;
};

/// Uninitialised values in host memory, which a back end's kernels and copies can write too.
template <class Value>
class HostArray {
 public:
  HostArray() = default;
  HostArray(std::size_t count, Backend backend)
      : memory_(static_cast<Value*>(dispatch(
                    backend,
                    [&](auto target) { return allocate_on_host(count * sizeof(Value), target); })),
                {backend}) {}

  [[nodiscard]] Value* data() const { return memory_.get(); }

 private:
  struct Release {
    Backend backend;
    // NOLINTNEXTLINE(bugprone-exception-escape): the allocation proved that the back end exists.
    void operator()(Value* memory) const noexcept {
      dispatch(backend, [&](auto target) { release_on_host(memory, target); });
    }
  };
  std::unique_ptr<Value, Release> memory_;
};

}  // namespace seamline

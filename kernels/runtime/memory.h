// Memory, copies and streams of each back end.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "kernels/runtime/plane_view.h"
#include "kernels/runtime/target.h"

namespace seamline::kernels {

/// What allocate() aligns to, and what a texture needs of its first byte.
inline constexpr std::size_t allocation_alignment = 512;

void* allocate(std::size_t bytes, Cpu target);
void* allocate(std::size_t bytes, Cuda target);
void release(void* memory, Cpu target) noexcept;
void release(void* memory, Cuda target) noexcept;

/// Host memory that the back end's kernels can write too.
inline void* allocate_on_host(std::size_t bytes, Cpu target) { return allocate(bytes, target); }
void* allocate_on_host(std::size_t bytes, Cuda target);
inline void release_on_host(void* memory, Cpu target) noexcept { release(memory, target); }
void release_on_host(void* memory, Cuda target) noexcept;

/// Copies rows of bytes. With Cuda, either side may be host memory or belong to another context.
struct CopyJob {
  const void* source;
  std::ptrdiff_t source_stride;
  void* destination;
  std::ptrdiff_t destination_stride;
  std::size_t row_bytes;
  int rows;
};
void run(const CopyJob& job, Cpu target);
void run(const CopyJob& job, Cuda target);

inline void wait(Cpu /*target*/) {}
void wait(Cuda target);

/// A stream that never waits for the default one.
inline CUstream_st* create_stream(Cpu /*target*/) { return nullptr; }
CUstream_st* create_stream(Cuda target);
inline void destroy_stream(Cpu /*target*/) noexcept {}
void destroy_stream(Cuda target) noexcept;

/// Why this back end cannot run here, if it cannot. Creates no context.
inline std::optional<std::string> obstacle(Cpu /*target*/) { return std::nullopt; }
std::optional<std::string> obstacle(Cuda target);

/// Whether the machine has the hardware and its driver, whatever their versions.
inline bool is_present(Cpu /*target*/) { return true; }
bool is_present(Cuda target);

/// Throws, with the reason, unless the kernels load in the current context.
inline void check_code(Cpu /*target*/) {}
void check_code(Cuda target);

}  // namespace seamline::kernels

#pragma once

#include <functional>
#include <memory>

#include "kernels/runtime/target.h"

namespace seamline::kernels {

/// Runs work beside the caller's, one piece at a time: on a stream of its own, or in the pool.
/// Destroying it waits for the work.
class SideQueue {
 public:
  SideQueue() = default;
  SideQueue(const SideQueue&) = delete;
  SideQueue& operator=(const SideQueue&) = delete;
  virtual ~SideQueue() = default;

  /// Calls work(its own stream), ordered after all that `stream` holds now.
  virtual void start(CUstream_st* stream, std::function<void(CUstream_st*)> work) = 0;
  [[nodiscard]] virtual bool finished() const = 0;
  /// Returns when it has. On the CPU, join() does the same.
  virtual void wait() {}
  /// Orders what `stream` is given next after the work. On the CPU, call it once for each start().
  virtual void join(CUstream_st* stream) = 0;
};

std::unique_ptr<SideQueue> make_side_queue(Cpu target);
std::unique_ptr<SideQueue> make_side_queue(Cuda target);

}  // namespace seamline::kernels

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "kernels/runtime/side_queue.h"
#include "seamline/stream.h"

namespace seamline {

/// For kernels that are too small to fill a GPU, and so run beside others. On the CPU each kernel
/// has all the threads, and they run in turn. Destroying it waits for the work.
class SideStream {
 public:
  explicit SideStream(Backend backend);

  /// Queues work after what `stream` holds so far, and after its own earlier work.
  void run(Stream stream, const std::function<void(Stream)>& work);
  /// Has `stream` wait for all that it has been given.
  void join(Stream stream);

 private:
  std::unique_ptr<kernels::SideQueue> queue_;
  std::vector<CUstream_st*> joined_;  ///< Since the last work.
};

}  // namespace seamline

#include "kernels/cpu/threads.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include <future>

#include "kernels/runtime/side_queue.h"

namespace seamline::kernels {

void parallel_for(int count, int grain, const std::function<void(int, int)>& work) {
  if (count <= 0) return;
  if (count <= grain) {
    work(0, count);
    return;
  }
  using Range = tbb::blocked_range<int>;
  tbb::parallel_for(Range(0, count, std::max(grain, 1)),
                    [&](const Range& range) { work(range.begin(), range.end()); });
}

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

namespace {

class CpuSideQueue final : public SideQueue {
  void start(CUstream_st* /*stream*/, std::function<void(CUstream_st*)> work) override {
    work_ = std::async(std::launch::async, std::move(work), nullptr);
  }
  [[nodiscard]] bool finished() const override {
    return work_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  void join(CUstream_st* /*stream*/) override { work_.get(); }

  std::future<void> work_;
};

}  // namespace

std::unique_ptr<SideQueue> make_side_queue(Cpu /*target*/) {
  return std::make_unique<CpuSideQueue>();
}

}  // namespace seamline::kernels

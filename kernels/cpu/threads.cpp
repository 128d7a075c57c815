#include "kernels/cpu/threads.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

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
  // Or a thread that waits here might take on a side queue's work, and hold up its frame.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(Range(0, count, std::max(grain, 1)),
                      [&](const Range& range) { work(range.begin(), range.end()); });
  });
}

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

namespace {

/// One of the pool's threads takes the work. A thread of its own would be one more than there are
/// cores, and the others would wait for whichever had been put aside.
class CpuSideQueue final : public SideQueue {
 public:
  ~CpuSideQueue() noexcept override { tasks_.wait(); }

 private:
  void start(CUstream_st* /*stream*/, std::function<void(CUstream_st*)> work) override {
    work_ = std::packaged_task(std::move(work));
    result_ = work_.get_future();
    tbb::this_task_arena::enqueue(tasks_.defer([this] { work_(nullptr); }));
  }
  [[nodiscard]] bool finished() const override {
    return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  void join(CUstream_st* /*stream*/) override {
    tasks_.wait();
    result_.get();
  }

  std::packaged_task<void(CUstream_st*)> work_;
  std::future<void> result_;
  tbb::task_group tasks_;
};

}  // namespace

std::unique_ptr<SideQueue> make_side_queue(Cpu /*target*/) {
  return std::make_unique<CpuSideQueue>();
}

}  // namespace seamline::kernels

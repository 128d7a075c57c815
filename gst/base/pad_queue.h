#pragma once

#include <gst/gst.h>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace seamline::gst {

/// All that goes out of one source pad, in order, on a thread of its own. A peer that blocks then
/// holds up nothing else.
class PadQueue {
 public:
  PadQueue() = default;
  PadQueue(const PadQueue&) = delete;
  PadQueue& operator=(const PadQueue&) = delete;
  ~PadQueue() { join(); }

  /// It is closed at first. A closed one drops its jobs, but for one that has begun.
  void open();
  void close();
  /// Closes it, and waits for its thread.
  void join();

  /// `duration` is that of the frame that the job pushes, if it does.
  void post(std::function<void()> job, std::int64_t duration = 0);
  /// Keeps its thread awake for the next job, for so long at most.
  void expect_job(std::chrono::microseconds patience);
  /// The frames that wait, not counting one that is being pushed.
  [[nodiscard]] std::int64_t held_time() const;

  /// True once no job waits or runs. On its own thread that is at once.
  bool wait_until_idle(std::chrono::milliseconds patience);
  [[nodiscard]] bool is_open() const;
  /// True if it is closed and no job runs, so that join() would not wait.
  [[nodiscard]] bool has_finished() const;

 private:
  struct Job {
    std::function<void()> run;
    std::int64_t duration;
  };

  void work();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::atomic<unsigned> posts_ = 0;
  bool open_ = false;
  bool busy_ = false;
  bool leaving_ = false;
  std::mutex joining_;
  std::thread thread_;
};

}  // namespace seamline::gst

#include "gst/base/pad_queue.h"

#include <utility>

namespace seamline::gst {

void PadQueue::open() {
  const std::scoped_lock lock(joining_, mutex_);
  open_ = true;
  leaving_ = false;
}

void PadQueue::close() {
  std::unique_lock lock(mutex_);
  open_ = false;
  // A frame that goes back to its pool may call out, so not under the lock.
  const std::deque<Job> dropped = std::exchange(jobs_, {});
  changed_.notify_all();
  lock.unlock();
}

void PadQueue::join() {
  const std::scoped_lock joining(joining_);
  close();
  std::unique_lock lock(mutex_);
  leaving_ = true;
  std::thread thread = std::move(thread_);
  changed_.notify_all();
  lock.unlock();
  if (thread.joinable()) thread.join();
}

void PadQueue::post(std::function<void()> job, std::int64_t duration) {
  std::unique_lock lock(mutex_);
  if (!open_) return;
  jobs_.push_back({std::move(job), duration});
  if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
  lock.unlock();
  ++posts_;
  changed_.notify_all();
}

void PadQueue::expect_job(std::chrono::microseconds patience) {
  post([this, own = posts_ + 1, deadline = std::chrono::steady_clock::now() + patience] {
    while (posts_ <= own && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  });
}

std::int64_t PadQueue::held_time() const {
  const std::scoped_lock lock(mutex_);
  std::int64_t time = 0;
  for (const Job& job : jobs_) time += job.duration;
  return time;
}

bool PadQueue::wait_until_idle(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (thread_.get_id() == std::this_thread::get_id()) return true;
  return changed_.wait_for(lock, patience, [&] { return jobs_.empty() && !busy_; });
}

bool PadQueue::is_open() const {
  const std::scoped_lock lock(mutex_);
  return open_;
}

bool PadQueue::has_finished() const {
  const std::scoped_lock lock(mutex_);
  return !open_ && !busy_;
}

void PadQueue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return leaving_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front().run);
    jobs_.pop_front();
    busy_ = true;
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    busy_ = false;
    changed_.notify_all();
  }
}

}  // namespace seamline::gst

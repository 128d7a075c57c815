#include "tools/output/live_output.h"

#include <algorithm>
#include <utility>

namespace seamline::output {
namespace {

constexpr std::chrono::milliseconds first_pause{250};
constexpr std::chrono::milliseconds longest_pause{2000};

}  // namespace

LiveOutput::Attempt::Attempt(LiveOutput& output)
    : output_(output), place_(output.ring_.key_frame_before({})), switches_(output.switches_) {}

bool LiveOutput::Attempt::is_wanted() const {
  const std::scoped_lock lock(output_.mutex_);
  return switches_ == output_.switches_ && !output_.stop_.stop_requested();
}

std::optional<Packet> LiveOutput::Attempt::next() {
  const PacketRing::Place expected = place_ + 1;
  auto packet = output_.ring_.read(place_, std::chrono::milliseconds(50));
  if (!packet) return std::nullopt;
  needs_key_frame_ = (needs_key_frame_ || place_ != expected) && !packet->is_key_frame;
  if (needs_key_frame_) return std::nullopt;
  if (packet->is_video) {
    const std::scoped_lock lock(output_.mutex_);
    output_.status_.dropped_frames += packet->frame - next_frame_.value_or(packet->frame);
    next_frame_ = packet->frame + 1;
  }
  return packet;
}

void LiveOutput::Attempt::drop(const Packet& packet) {
  needs_key_frame_ = true;
  next_frame_ = packet.frame;
}

void LiveOutput::Attempt::count(const Packet& packet) {
  const std::scoped_lock lock(output_.mutex_);
  Status& status = output_.status_;
  status.bytes += packet.bytes();
  if (std::exchange(status.state, State::live) == State::live) return;
  status.problem.clear();
  output_.live_since_ = Clock::now();
}

LiveOutput::LiveOutput(const PacketRing& ring, Writer writer)
    : ring_(ring),
      writer_(std::move(writer)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void LiveOutput::switch_on(bool on) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(status_.on, on) == on) return;
  ++switches_;
  if (on) status_.state = State::starting;
  switched_.notify_all();
}

LiveOutput::Status LiveOutput::status() const {
  const std::scoped_lock lock(mutex_);
  Status status = status_;
  if (status.state == State::live)
    status.seconds = std::chrono::duration<double>(Clock::now() - live_since_).count();
  return status;
}

void LiveOutput::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  stop_ = stop;
  auto pause = first_pause;
  while (!stop.stop_requested()) {
    if (!status_.on) {
      status_.state = State::stopped;
      status_.problem.clear();
      switched_.wait(lock, stop, [&] { return status_.on; });
      continue;
    }
    const std::uint64_t switches = switches_;
    Attempt attempt(*this);
    lock.unlock();
    try {
      writer_(attempt);
      lock.lock();
    } catch (const std::exception& error) {
      lock.lock();
      if (std::exchange(status_.state, State::failed) != State::failed) {
        ++status_.failures;
        pause = first_pause;
      }
      status_.problem = error.what();
      switched_.wait_for(lock, stop, pause, [&] { return switches != switches_; });
      pause = std::min(2 * pause, longest_pause);
    }
  }
}

}  // namespace seamline::output

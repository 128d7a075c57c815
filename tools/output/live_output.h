// A recording or a stream that can be switched on and off, and that starts again after a failure.
#pragma once

#include <functional>
#include <string>
#include <thread>

#include "tools/output/packet_ring.h"

namespace seamline::output {

class LiveOutput {
 public:
  enum class State { stopped, starting, live, failed };

  struct Status {
    bool on = false;
    State state = State::stopped;
    std::string problem;  ///< Of the last failure, until it is live again.
    double seconds = 0;   ///< For which it has been live.
    std::uint64_t bytes = 0;
    std::uint64_t failures = 0;
    std::uint64_t dropped_frames = 0;
  };

  /// One try at writing the ring's packets somewhere, from its last key frame on.
  class Attempt {
   public:
    explicit Attempt(LiveOutput& output);

    [[nodiscard]] bool is_wanted() const;
    [[nodiscard]] bool follows_failure() const { return output_.status().state == State::failed; }
    [[nodiscard]] bool has_sound() const { return output_.ring_.has_sound(); }
    /// Nothing if none comes in a moment. The first, and the first after a gap, is a key frame.
    std::optional<Packet> next();
    /// Leaves out the last packet, and all up to the next key frame.
    void drop(const Packet& packet);
    /// Says that the packet is on its way.
    void count(const Packet& packet);

   private:
    LiveOutput& output_;
    PacketRing::Place place_;
    std::uint64_t switches_;
    bool needs_key_frame_ = true;
    std::optional<std::uint64_t> next_frame_;
  };

  /// Runs on the output's own thread while the attempt is wanted, and throws if it fails.
  using Writer = std::function<void(Attempt&)>;

  /// It is off at first. The ring must outlive it.
  LiveOutput(const PacketRing& ring, Writer writer);

  void switch_on(bool on);
  [[nodiscard]] Status status() const;

 private:
  using Clock = std::chrono::steady_clock;

  void work(const std::stop_token& stop);

  const PacketRing& ring_;
  Writer writer_;
  mutable std::mutex mutex_;
  std::condition_variable_any switched_;
  Status status_;
  std::uint64_t switches_ = 0;
  Clock::time_point live_since_;
  std::stop_token stop_;
  std::jthread thread_;
};

}  // namespace seamline::output

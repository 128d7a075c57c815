// The last seconds of a live view's coded video and sound, which any number of outputs read.
#pragma once

#include <gst/gst.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace seamline::output {

/// A coded frame of video, with no B-frames, or of sound.
struct Packet {
  /// Copies the bytes, since an encoder may have only a few buffers.
  static std::optional<Packet> of(GstSample* sample);

  [[nodiscard]] std::size_t bytes() const { return gst_buffer_get_size(buffer.get()); }

  std::shared_ptr<GstBuffer> buffer;
  std::shared_ptr<GstCaps> caps;
  std::int64_t time = 0;  ///< Running time, in nanoseconds.
  bool is_video = false;
  bool is_key_frame = false;
  std::uint64_t frame = 0;  ///< How many frames of video came before it.
};

/// Holds packets in the order of their times. Adding one never waits for a reader: a reader that is
/// too slow finds that the oldest have gone. Any thread may call it.
class PacketRing {
 public:
  /// A packet's number, from the start.
  using Place = std::uint64_t;

  PacketRing(std::chrono::seconds length, bool has_sound)
      : length_(std::chrono::nanoseconds(length).count()), has_sound_(has_sound) {}

  [[nodiscard]] bool has_sound() const { return has_sound_; }
  void add(Packet packet);

  /// Of the last key frame that is at least so old, or else of the first, or else the end.
  [[nodiscard]] Place key_frame_before(std::chrono::nanoseconds age) const;
  /// The packet at this place or the next that is still held, if one comes in time. It moves the
  /// place past that packet.
  std::optional<Packet> read(Place& place, std::chrono::milliseconds patience) const;
  [[nodiscard]] std::vector<Packet> all_from(Place place) const;

 private:
  void append(std::deque<Packet>& waiting);

  std::int64_t length_;
  bool has_sound_;
  mutable std::mutex mutex_;
  mutable std::condition_variable grown_;
  /// Each stream waits here for the other to catch up.
  std::deque<Packet> video_;
  std::deque<Packet> sound_;
  std::deque<Packet> packets_;
  Place first_ = 0;
  std::uint64_t frames_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace seamline::output

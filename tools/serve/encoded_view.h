// One view's way from the stitcher to a ring of packets.
#pragma once

#include <optional>

#include "tools/output/packet_ring.h"
#include "tools/serve/branch.h"
#include "tools/serve/studio.h"

namespace seamline::serve {

/// Frames stay in the stitcher's memory up to the encoder. An encoder that is too slow loses
/// frames, and one that fails is made again.
class EncodedView {
 public:
  struct Counts {
    std::uint64_t frames = 0;
    std::uint64_t dropped = 0;
    std::pair<int, int> fps;  ///< 0 before the first frame.
    Clock::time_point last_frame_at;
    Clock::time_point last_drop_at;
  };

  /// Throws if no encoder works.
  EncodedView(Studio& studio, GstPad* pad, const ShowView& view, bool has_sound);

  [[nodiscard]] output::PacketRing& ring() { return ring_; }
  [[nodiscard]] Counts counts() const;
  /// Of the encoder, until it gives frames again.
  [[nodiscard]] std::string failure() const;
  /// Where its frames pass, with their scoreboard. Throws a Refusal while it has failed.
  [[nodiscard]] GstPad* raw_pad() const;

 private:
  void build();
  void fail(const std::string& reason);
  void take(GstSample* sample);

  Studio& studio_;
  GstPad* pad_;
  const ShowView& view_;
  output::PacketRing ring_;
  std::optional<Branch> branch_;
  GstPad* raw_pad_ = nullptr;

  mutable std::mutex mutex_;  ///< Guards the rest.
  Counts counts_;
  std::int64_t last_time_ = 0;
  std::string failure_;
};

}  // namespace seamline::serve

// Which frames of two inputs were taken at the same time.
#pragma once

#include <array>
#include <optional>

#include "gst/base/input_pad.h"

namespace seamline::gst {

/// A frame of each input, or one that has no partner and a null.
using Match = std::array<SharedFrame, 2>;

/// Goes through two inputs in the order of time. Two frames are a pair if each is the other's
/// nearest, and they are less than a frame apart. Use it on the source pad's thread, or while that
/// is stopped.
class FramePairing {
 public:
  /// Live, a frame waits for its partner until the element's latency is up. Inputs may be stamped
  /// well behind the clock, so it also waits for `patience` after it came, and for a frame's time.
  FramePairing(GstAggregator* element, std::array<GstVideoAggregatorPad*, 2> pads,
               std::int64_t patience);

  /// Call when the element starts or is flushed.
  void reset();

  /// The earliest frames, which stay until take(). Nothing if more must come to decide.
  std::optional<Match> next();
  void take(const Match& match);
  /// True if a live element must wait no longer for anything that the earliest frame needs.
  bool is_overdue();

  /// For get_next_time.
  [[nodiscard]] GstClockTime next_time() const;
  [[nodiscard]] InputPad& input(int side) const { return InputPad::Type::of(pads_[side]); }

 private:
  void set_deadline(int side, const InputFrame& frame);
  /// Nothing if it cannot tell yet.
  std::optional<bool> are_partners(int early_side, const InputFrame& early, const InputFrame& late);

  GstAggregator* element_;
  std::array<GstVideoAggregatorPad*, 2> pads_;
  std::int64_t patience_;
  std::optional<std::int64_t> deadline_;  ///< The earliest frame's, less the latency.
  bool overdue_ = false;
  int earliest_side_ = 0;
  /// The side whose last frame waited in vain. Its frames get no patience, or they would pile up.
  std::optional<int> forsaken_side_;
};

}  // namespace seamline::gst

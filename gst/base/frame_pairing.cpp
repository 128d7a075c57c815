#include "gst/base/frame_pairing.h"

#include <algorithm>

#include "gst/base/aggregator.h"

namespace seamline::gst {
namespace {

/// Containers round timestamps to this.
constexpr std::int64_t stamp_rounding = GST_MSECOND;
/// How far apart partners may be while neither input's rate is known.
constexpr std::int64_t widest_skew = GST_SECOND;

}  // namespace

FramePairing::FramePairing(GstAggregator* element, std::array<GstVideoAggregatorPad*, 2> pads,
                           std::int64_t patience)
    : element_(element), pads_(pads), patience_(patience) {}

void FramePairing::reset() {
  deadline_.reset();
  overdue_ = false;
  forsaken_side_.reset();
}

std::optional<Match> FramePairing::next() {
  Match match{input(0).next(), input(1).next()};
  if (!match[0] && !match[1]) {
    deadline_.reset();
    return std::nullopt;
  }
  const auto order = [](const InputFrame& frame) { return std::pair(frame.time, !!frame.buffer); };
  const int early = !match[0] || (match[1] && order(*match[1]) < order(*match[0])) ? 1 : 0;
  const int late = 1 - early;
  set_deadline(early, *match[early]);
  if (!match[late])
    return input(late).is_eos() || is_overdue() ? std::optional(match) : std::nullopt;
  const auto partners = are_partners(early, *match[early], *match[late]);
  if (!partners) return std::nullopt;
  if (!*partners) match[late] = nullptr;
  return match;
}

std::optional<bool> FramePairing::are_partners(int early_side, const InputFrame& early,
                                               const InputFrame& late) {
  if (!early.buffer || !late.buffer) return false;
  const std::int64_t skew = late.time - early.time;
  const auto [shorter, longer] = std::minmax(early.step, late.step);
  const std::int64_t step = shorter > 0 ? shorter : longer;
  if (skew > (step > 0 ? step / 4 * 3 : widest_skew)) return false;
  if (skew <= (step > 0 ? std::min(stamp_rounding, step / 4) : stamp_rounding)) return true;
  // Live, waiting to see the next frame would add a frame of delay.
  if (is_live(element_) && skew <= early.step / 2) return true;

  const SharedFrame rival = input(early_side).after_next();
  if (!rival)
    return input(early_side).is_eos() || is_overdue() ? std::optional(true) : std::nullopt;
  // The rival must be clearly nearer. Cameras that are half a frame apart would otherwise change
  // partners with each jitter, and lose a frame every time.
  const std::int64_t interval = rival->time - early.time;
  return !rival->buffer || interval <= 0 || skew <= interval / 20 * 11;
}

void FramePairing::set_deadline(int side, const InputFrame& frame) {
  earliest_side_ = side;
  const GstClockTime latency = gst_aggregator_get_latency(element_);
  if (deadline_ || !GST_CLOCK_TIME_IS_VALID(latency)) return;
  LiveClock& clock = clock_of(element_);
  clock.calibrate(frame.time);
  const auto now = clock.now();
  if (!now) return;
  const std::int64_t step = frame.step > 0 ? std::min(frame.step, default_period) : default_period;
  const std::int64_t patience = side == forsaken_side_ ? 0 : std::max(patience_, step);
  deadline_ = std::max(frame.time, *now + patience - static_cast<std::int64_t>(latency));
}

bool FramePairing::is_overdue() {
  if (overdue_ || !is_live(element_)) return overdue_;
  const GstClockTime due = GST_AGGREGATOR_GET_CLASS(element_)->get_next_time(element_);
  overdue_ = is_past_deadline(element_, due) && deadline_;
  return overdue_;
}

void FramePairing::take(const Match& match) {
  for (const int side : {0, 1}) {
    if (match[side]) input(side).take();
  }
  forsaken_side_ = overdue_ ? std::optional(earliest_side_) : std::nullopt;
  overdue_ = false;
  deadline_.reset();
}

GstClockTime FramePairing::next_time() const {
  if (deadline_) return clock_of(element_).running_time(*deadline_);
  // The aggregator would not run for one input's frame, which needs its deadline.
  const bool unseen = std::ranges::any_of(
      pads_, [](auto* pad) { return gst_aggregator_pad_has_buffer(GST_AGGREGATOR_PAD(pad)); });
  return unseen ? 0 : GST_CLOCK_TIME_NONE;
}

}  // namespace seamline::gst

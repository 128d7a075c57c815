#include "gst/base/frame_selector.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace seamline::gst {
namespace {

/// Containers round timestamps to this. Two frames that differ by less are equally near.
constexpr std::int64_t rounding = GST_MSECOND;

/// How far from the output's time a frame is still the right one. Without jitter it is half a
/// period, and a whole period means that a frame is missing.
std::int64_t tolerance(std::int64_t period) { return period - period / 10; }

std::int64_t capped(double time) {
  return static_cast<std::int64_t>(std::min<double>(time, longest_time));
}

GstSegment segment_of(GstAggregatorPad* pad) {
  GST_OBJECT_LOCK(pad);
  const GstSegment segment = pad->segment;
  GST_OBJECT_UNLOCK(pad);
  return segment;
}

}  // namespace

std::optional<FrameSelector::Timed> FrameSelector::peek(const FrameRequest& request) {
  while (auto buffer = adopt(gst_aggregator_pad_peek_buffer(pad_))) {
    const GstSegment segment = segment_of(pad_);
    const GstClockTime pts = GST_BUFFER_PTS(buffer.get());
    const GstClockTime duration =
        GST_BUFFER_DURATION_IS_VALID(buffer.get()) ? GST_BUFFER_DURATION(buffer.get()) : 0;
    const bool gap = gst_buffer_get_size(buffer.get()) == 0 &&
                     GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_GAP);
    const bool stamped = GST_CLOCK_TIME_IS_VALID(pts);
    if (segment.format != GST_FORMAT_TIME || (!format_ && !gap) ||
        (stamped && !gst_segment_clip(&segment, GST_FORMAT_TIME, pts,
                                      duration > 0 ? pts + duration : GST_CLOCK_TIME_NONE, nullptr,
                                      nullptr))) {
      gst_aggregator_pad_drop_buffer(pad_);
      continue;
    }

    Timed frame{std::move(buffer), format_.value_or(GstVideoInfo{})};
    frame.segment = segment;
    frame.gap = gap;
    const double speed = std::abs(segment.rate);
    const double nominal = frame.info.fps_n > 0 ? 1e9 * frame.info.fps_d / frame.info.fps_n : 0;
    // Cameras slow down in poor light without saying so. One long interval is a dropout instead.
    frame.period = std::max(capped(std::max<double>(nominal, duration) / speed),
                            std::ranges::min(past_.intervals));
    if (frame.period == 0) frame.period = request.output_period;
    // In a recording, a long frame is one before a hole, and is no more due early than another.
    const std::int64_t usual = nominal > 0 ? capped(nominal / speed) : request.output_period;
    frame.earliest = tolerance(request.live ? frame.period : std::min(frame.period, usual));
    if (stamped) {
      frame.time = running_time_in(segment, segment.rate > 0 ? pts : pts + duration);
    } else {
      frame.time = past_.held && !request.live ? past_.held->end : request.time;
    }
    frame.end = frame.time + (duration > 0 || gap ? capped(duration / speed) : frame.period);
    const bool is_rest = is_rest_of_earlier_frame(frame.buffer.get(), segment, capped(nominal));
    if (is_rest && !gap && segment.rate > 0) frame.time = frame.end - frame.period;
    if (!gap || frame.end > request.time + request.output_period / 2) return frame;
    gst_aggregator_pad_drop_buffer(pad_);
  }
  return std::nullopt;
}

void FrameSelector::take(Timed frame, const FrameRequest& request) {
  gst_aggregator_pad_drop_buffer(pad_);
  if (past_.held) {
    past_.intervals[past_.taken % past_.intervals.size()] = frame.time - past_.held->time;
  }
  ++past_.taken;
  // A live camera whose frames all come too late is behind, but it is not silent.
  past_.heard =
      (request.live ? std::max(frame.time, request.time) : frame.time) + tolerance(frame.period);
  past_.held = std::move(frame);
  past_.shown = false;
}

bool FrameSelector::catch_up(const FrameRequest& request) {
  // Live, a frame within half a period will do. A recording waits to compare it with the next, so
  // that the choice never depends on which thread was quicker.
  const auto will_do = [&](const Timed& frame) {
    return frame.time >= request.time - (request.live ? frame.period / 2 : 0) - rounding / 2;
  };
  while (auto next = peek(request)) {
    if (next->gap || will_do(*next)) return true;
    take(std::move(*next), request);
  }
  return gst_aggregator_pad_is_eos(pad_) || (past_.held && will_do(*past_.held));
}

bool FrameSelector::is_better(const Timed& next, const FrameRequest& request) const {
  if (next.gap) return false;
  const std::int64_t ahead = next.time - request.time;
  if (!past_.held) {
    // A recording that starts a little after the others would open with a black flash.
    return ahead < std::max(next.earliest, request.live ? 0 : request.timeout);
  }
  if (ahead >= next.earliest) return false;
  if (next.time <= past_.held->time) return true;  // Its clock was set back.
  // A tie goes to whatever keeps one frame of the camera to one of the output.
  const bool step = past_.shown && next.period < request.output_period * 3 / 2;
  return std::abs(ahead) <
         std::abs(past_.held->time - request.time) + (step ? rounding : -rounding);
}

SelectedFrame FrameSelector::pick(const FrameRequest& request) {
  bool took = false;
  auto next = peek(request);
  for (; next && (request.live || !took) && is_better(*next, request); next = peek(request)) {
    take(std::move(*next), request);
    took = true;
  }
  const bool at_end = !next && gst_aggregator_pad_is_eos(pad_);

  SelectedFrame pick;
  if (!past_.held) {
    pick.ended = at_end;
    if (at_end) pick.state = CameraState::lost;
    return pick;
  }
  const Timed& frame = *past_.held;
  pick.skew = frame.time - request.time;
  const bool on_time = -pick.skew < tolerance(frame.period);
  pick.ended = at_end && frame.end - request.time <= request.output_period / 2 + rounding &&
               (past_.shown || !on_time);
  const bool still = at_end && past_.taken == 1 && frame.info.fps_n == 0;
  if (still) pick.skew = 0;
  // A recording's frame stands until its next, however far off that is.
  const bool stands = !request.live && (next ? !next->gap : request.time < frame.end);
  pick.state = on_time || still || stands                     ? CameraState::live
               : request.time - past_.heard < request.timeout ? CameraState::late
                                                              : CameraState::lost;
  if (pick.state == CameraState::lost) return pick;
  pick.buffer = adopt(gst_buffer_ref(frame.buffer.get()));
  pick.info = frame.info;
  pick.number = past_.taken;
  past_.shown = true;
  return pick;
}

Owned<GstSample> FrameSelector::sample() const {
  if (!past_.held) return nullptr;
  const auto caps = adopt(gst_video_info_to_caps(&past_.held->info));
  return adopt(gst_sample_new(past_.held->buffer.get(), caps.get(), &past_.held->segment, nullptr));
}

}  // namespace seamline::gst

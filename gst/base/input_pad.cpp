#include "gst/base/input_pad.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/runtime/arguments.h"
#include "gst/base/aggregator.h"
#include "gst/base/running_time.h"

namespace seamline::gst {
namespace {

/// Enough for their median to ignore a dropout and the burst after it.
constexpr std::size_t measured_intervals = 5;

std::int64_t lower_median(std::deque<std::int64_t> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

}  // namespace

GType InputPad::type() {
  static const GType type = [] {
    const GType registered = Type::get(GST_TYPE_VIDEO_AGGREGATOR_PAD, "GstSeamlineInputPad");
    gst_type_mark_as_plugin_api(registered, GstPluginAPIFlags(0));
    return registered;
  }();
  return type;
}

void InputPad::class_init(Class* klass) {
  GST_AGGREGATOR_PAD_CLASS(klass)->flush = [](GstAggregatorPad* pad, GstAggregator* /*element*/) {
    InputPad& self = Type::of(pad);
    const std::scoped_lock lock(self.mutex_);
    self.past_ = {};
    return GST_FLOW_OK;
  };
  GST_AGGREGATOR_PAD_CLASS(klass)->skip_buffer = nullptr;
}

void InputPad::set_caps(const GstCaps* caps) {
  const GstVideoInfo info = info_of(caps, std::string("The input ") + GST_PAD_NAME(pad_));
  const std::scoped_lock lock(mutex_);
  format_ = info;
  if (!has_caps(pad_)) pad_->info = info;
}

void InputPad::set_offset(std::int64_t offset) {
  const std::scoped_lock lock(mutex_);
  offset_ = offset;
}

SharedFrame InputPad::peek() {
  while (auto buffer = adopt(gst_aggregator_pad_peek_buffer(queue()))) {
    const auto frame = std::make_shared<InputFrame>();
    GST_OBJECT_LOCK(pad_);
    frame->segment = queue()->segment;
    GST_OBJECT_UNLOCK(pad_);
    const GstSegment& segment = frame->segment;
    const bool gap = is_gap(buffer.get());
    if (!gap && !has_caps(pad_)) {
      refuse(std::string("A frame came to ") + GST_PAD_NAME(pad_) + " before any caps");
    }
    const bool stamped = GST_BUFFER_PTS_IS_VALID(buffer.get());
    const bool has_duration = GST_BUFFER_DURATION_IS_VALID(buffer.get()) && buffer->duration > 0;
    guint64 start = buffer->pts;
    guint64 stop = has_duration ? start + buffer->duration : GST_CLOCK_TIME_NONE;
    if (segment.format != GST_FORMAT_TIME ||
        (stamped && !gst_segment_clip(&segment, GST_FORMAT_TIME, start, stop, &start, &stop))) {
      gst_aggregator_pad_drop_buffer(queue());
      continue;
    }

    const GstClockTime duration = !has_duration ? period_of(format_)
                                  : stamped     ? stop - start
                                                : buffer->duration;
    frame->length = std::llround(std::min(duration / std::abs(segment.rate), 1e18));
    const InputFrame* before = past_.latest.get();
    if (stamped) {
      const guint64 first = segment.rate > 0 ? start : std::min(start + duration, segment.stop);
      frame->time = offset_ + running_time_in(segment, first);
    } else if (before != nullptr) {
      frame->time = before->time + (before->length > 0 ? before->length : default_period);
    } else {
      frame->time = offset_ + static_cast<std::int64_t>(segment.base);
    }
    auto intervals = past_.intervals;
    if (before != nullptr && frame->time > before->time) {
      intervals.push_back(frame->time - before->time);
    }
    frame->step = intervals.empty() ? frame->length : lower_median(std::move(intervals));
    if (offset_ > 0 && segment.rate > 0 && GST_CLOCK_TIME_IS_VALID(segment.stop)) {
      frame->segment.stop += std::llround(offset_ * segment.rate);
    }
    frame->is_first = before == nullptr;
    frame->info = format_;
    if (!gap) frame->buffer = std::move(buffer);
    return frame;
  }
  return nullptr;
}

void InputPad::hold_next() {
  if (past_.held) return;
  past_.held = peek();
  if (!past_.held) return;
  gst_aggregator_pad_drop_buffer(queue());
  if (!past_.held || !past_.held->buffer) return;
  const SharedFrame before = std::exchange(past_.latest, past_.held);
  if (!before || past_.held->time <= before->time) return;
  past_.intervals.push_back(past_.held->time - before->time);
  if (past_.intervals.size() == measured_intervals) past_.intervals.pop_front();
}

SharedFrame InputPad::next() {
  const std::scoped_lock lock(mutex_);
  return past_.held ? past_.held : peek();
}

SharedFrame InputPad::after_next() {
  const std::scoped_lock lock(mutex_);
  hold_next();
  return peek();
}

void InputPad::take() {
  const std::scoped_lock lock(mutex_);
  hold_next();
  past_.taken = std::exchange(past_.held, nullptr);
}

void InputPad::take_until(std::int64_t time) {
  for (SharedFrame frame = next(); frame && frame->time <= time; frame = next()) take();
}

SharedFrame InputPad::last_taken() const {
  const std::scoped_lock lock(mutex_);
  return past_.taken;
}

SharedFrame InputPad::standing_at(std::int64_t time) {
  SharedFrame frame = last_taken();
  if (!frame || !frame->buffer) return nullptr;
  const std::int64_t age = time - frame->time - (frame->length > 0 ? frame->length : frame->step);
  if (has_ended()) return age < 0 || repeats_after_eos() ? frame : nullptr;
  guint64 longest = GST_CLOCK_TIME_NONE;
  g_object_get(pad_, "max-last-buffer-repeat", &longest, nullptr);
  return std::cmp_less_equal(age, longest) ? frame : nullptr;
}

bool InputPad::repeats_after_eos() const {
  gboolean repeats = FALSE;
  g_object_get(pad_, "repeat-after-eos", &repeats, nullptr);
  return repeats != FALSE;
}

bool InputPad::is_eos() const { return gst_aggregator_pad_is_eos(queue()) != FALSE; }

bool InputPad::has_ended() const {
  const std::scoped_lock lock(mutex_);
  return !past_.held && is_eos();
}

bool has_caps(const GstVideoAggregatorPad* pad) {
  return pad->info.finfo != nullptr &&
         GST_VIDEO_INFO_FORMAT(&pad->info) != GST_VIDEO_FORMAT_UNKNOWN;
}

}  // namespace seamline::gst

#include "gst/base/qos.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "gst/gobject/owned.h"
#include "gst/plugin.h"

namespace seamline::gst {
namespace {

/// A stall up to this long costs no frame. stitchsrc keeps half a second of each camera.
constexpr std::int64_t longest_stall = 400 * GST_MSECOND;
/// Frames wait in the element for a sink that shows them when they are due, and this much longer.
constexpr std::int64_t longest_hold = 100 * GST_MSECOND;
/// Downstream is overloaded once the delay has grown by this much. One frame counts for a step at
/// most, so that neither one stall nor a sink's constant offset is taken for overload.
constexpr std::int64_t overload_growth = 250 * GST_MSECOND;
constexpr std::int64_t overload_step = 100 * GST_MSECOND;
/// Overload ends after this long without a skip, or without downstream taking a frame: it may be
/// waiting for more.
constexpr std::int64_t overload_memory = 2 * GST_SECOND;

/// The time that waits in the queues after a source pad, along the fullest branch.
std::int64_t queued_after(GstPad* source) {
  const auto sink = adopt(gst_pad_get_peer(source));
  const auto caps = adopt(gst_pad_get_current_caps(source));
  if (!sink || !caps || !gst_structure_has_field(gst_caps_get_structure(caps.get(), 0), "width")) {
    return 0;
  }
  std::int64_t own = 0;
  const auto element = adopt(gst_pad_get_parent_element(sink.get()));
  if (element && std::string_view(G_OBJECT_TYPE_NAME(element.get())) == "GstQueue") {
    int leaky = 0;
    guint frames = 0;
    guint least_frames = 0;
    guint least_bytes = 0;
    guint64 time = 0;
    guint64 least_time = 0;
    g_object_get(element.get(), "leaky", &leaky, "current-level-buffers", &frames,
                 "current-level-time", &time, "min-threshold-buffers", &least_frames,
                 "min-threshold-bytes", &least_bytes, "min-threshold-time", &least_time, nullptr);
    // Such a queue drops frames itself, or is there to delay them.
    if (leaky != 0 || least_frames != 0 || least_bytes != 0 || least_time != 0) return 0;
    if (frames > 0) own = static_cast<std::int64_t>(time);
  }
  std::int64_t further = 0;
  const auto follow = [](GstPad* next, gpointer most) -> gboolean {
    auto& time = *static_cast<std::int64_t*>(most);
    time = std::max(time, queued_after(next));
    return FALSE;
  };
  gst_pad_forward(sink.get(), follow, &further);
  return own + further;
}

}  // namespace

void Qos::observe(GstEvent* event) {
  GstClockTime time = GST_CLOCK_TIME_NONE;
  if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) {
    feedback_.update([&](Feedback& feedback) {
      gst_event_parse_qos(event, nullptr, &feedback.proportion, &feedback.lateness, &time);
      feedback.running_time.reset();
      if (GST_CLOCK_TIME_IS_VALID(time)) feedback.running_time = time;
    });
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_LATENCY) {
    gst_event_parse_latency(event, &time);
    feedback_.update(
        [&](Feedback& feedback) { feedback.pipeline_latency = static_cast<std::int64_t>(time); });
  }
}

void Qos::flush() {
  feedback_.update([](Feedback& feedback) { feedback.running_time.reset(); });
  load_ = {};
}

void Qos::reset() {
  feedback_.set({});
  load_ = {};
  made_ = skipped_ = 0;
}

/// Only as much of the frame's lateness as our own work has caused. Skipping would not cure the
/// rest, which comes from upstream.
std::int64_t Qos::lateness(const OutputFrameTime& slot) const {
  const GstClockTime latency = gst_aggregator_get_latency(element_);
  const auto now = clock_.now();
  if (!now || !load_.last || !GST_CLOCK_TIME_IS_VALID(latency)) return 0;
  const std::int64_t reached = std::min(load_.free_from, *now - static_cast<std::int64_t>(latency));
  return std::max<std::int64_t>(reached - slot.running_time, 0);
}

bool Qos::is_overloaded(const OutputFrameTime& slot) const {
  return load_.overloaded_at &&
         slot.running_time - std::min(*load_.overloaded_at, load_.taken_at) < overload_memory;
}

std::int64_t Qos::backlog(const OutputFrameTime& slot) const {
  const std::int64_t late = lateness(slot);
  return late > (is_overloaded(slot) ? slot.period : longest_stall) ? late : 0;
}

/// Downstream has moved on to another frame. `on_time` is of the one before.
void Qos::note_taken(const OutputFrameTime& slot, std::int64_t queued, bool on_time) {
  const std::int64_t delay = lateness(slot) + queued;
  const std::int64_t step = std::min(delay - std::exchange(load_.delay, delay), overload_step);
  load_.growth = std::max<std::int64_t>(load_.growth + step, 0);
  load_.taken_at = slot.running_time;
  // Frames rightly queue for a sink that waits for the clock. Letting them all in at once would
  // swamp a slow one again.
  load_.slack = std::max<std::int64_t>(load_.slack + (on_time ? slot.period / 4 : -slot.period), 0);
  if (!is_overloaded(slot)) load_.slack = 0;
  if (load_.growth <= overload_growth) return;
  load_.growth = 0;
  load_.overloaded_at = slot.running_time;
}

/// Above 0 if the frame would add to a delay.
std::int64_t Qos::live_jitter(const OutputFrameTime& slot, const Feedback& feedback,
                              std::int64_t held) {
  if (held >= feedback.pipeline_latency + longest_hold) return held;
  const auto now = clock_.now();
  if (!now || !load_.last) return 0;
  if (const std::int64_t behind = backlog(slot)) load_.resume_at = slot.running_time + behind;
  if (slot.running_time < load_.resume_at) return load_.resume_at - slot.running_time;

  const std::int64_t queued = held + queued_after(pad_);
  const std::int64_t taken = load_.last->running_time + load_.last->period - queued;
  // A queue's level is exact only to a frame's duration.
  if (std::abs(taken - load_.taken) > slot.period / 2) {
    note_taken(slot, queued, *now - load_.taken <= feedback.pipeline_latency + overload_growth);
    load_.taken = taken;
  }
  if (queued == 0 || !is_overloaded(slot) || feedback.on_time()) return 0;
  return *now - taken - std::min(load_.slack, feedback.pipeline_latency);
}

bool Qos::skips(const OutputFrameTime& slot, std::int64_t held) {
  const bool live = GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(element_));
  const Feedback feedback = feedback_.get();
  std::int64_t jitter = live ? live_jitter(slot, feedback, held) : 0;
  if (feedback.running_time && feedback.lateness > 0) {
    // A recording can be read ahead, so it skips further, to be early again. Cameras cannot.
    const std::int64_t margin = live ? feedback.lateness : 2 * feedback.lateness + slot.period;
    jitter = std::max(jitter, *feedback.running_time + margin - slot.running_time);
  }
  if (jitter > 0) {
    report(slot, jitter);
    return true;
  }
  ++made_;
  load_.last = slot;
  load_.began = live ? clock_.now() : std::nullopt;
  return false;
}

void Qos::note_pushed() {
  const auto began = std::exchange(load_.began, std::nullopt);
  const auto now = clock_.now();
  if (!load_.last || !began || !now) return;
  const OutputFrameTime& slot = *load_.last;
  const Feedback feedback = feedback_.get();
  // A sink that holds a frame until it is due is not slow.
  const bool shown_on_time =
      (feedback.on_time() && feedback.running_time > slot.running_time - slot.period) ||
      (feedback.pipeline_latency > 0 &&
       std::abs(*now - slot.running_time - feedback.pipeline_latency) < slot.period);
  load_.free_from = shown_on_time ? slot.running_time
                                  : std::max(load_.free_from, slot.running_time) + *now - *began;
}

void Qos::report(const OutputFrameTime& slot, std::int64_t jitter, guint64 frames) {
  if (is_overloaded(slot)) load_.overloaded_at = slot.running_time;
  skipped_ += frames;
  GST_DEBUG_OBJECT(
      pad_, "skipping %" G_GUINT64_FORMAT " frame(s), which would be %" GST_STIME_FORMAT " late",
      frames, GST_STIME_ARGS(jitter));
  const bool live = GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(element_));
  const bool is_requested =
      GST_PAD_TEMPLATE_PRESENCE(GST_PAD_PAD_TEMPLATE(pad_)) == GST_PAD_REQUEST;
  GstMessage* message =
      gst_message_new_qos(is_requested ? GST_OBJECT(pad_) : GST_OBJECT(element_), live,
                          slot.running_time, slot.stream_time, slot.pts, slot.duration);
  gst_message_set_qos_values(message, jitter, feedback_.get().proportion, 1000000);
  gst_message_set_qos_stats(message, GST_FORMAT_BUFFERS, made_, skipped_);
  gst_element_post_message(GST_ELEMENT(element_), message);
}

}  // namespace seamline::gst

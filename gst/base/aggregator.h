// What every element with several inputs needs from GstVideoAggregator.
#pragma once

#include <gst/video/gstvideoaggregator.h>

#include <atomic>
#include <string>

#include "gst/base/live_clock.h"
#include "gst/base/qos.h"
#include "gst/gobject/errors.h"
#include "gst/gobject/owned.h"
#include "gst/memory/accelerator.h"

namespace seamline::gst {

/// A GstVideoAggregator that has an Accelerator: it opens and closes it, shares its context,
/// negotiates pools, lets each sink pad take whatever its template allows, and keeps its Qos
/// informed. A subclass takes its inputs' caps, chooses their frames and the source caps, and
/// renders. It chains up in start, stop, flush and its event and query functions.
///
/// A run posts one error at most. Refusing caps or a pool would make every source add one of its
/// own, so negotiation goes on after a failure, and aggregate() ends the stream.
struct AcceleratedAggregator {
  GstVideoAggregator parent;
  Accelerator* accelerator;
  LiveClock* clock;
  Qos* qos;
  bool failed;        ///< In this run. Only through failure_of().
  guint32 last_seek;  ///< Its number. Only for seek_inputs().
};

struct AcceleratedAggregatorClass {
  GstVideoAggregatorClass parent;
};

GType accelerated_aggregator_get_type();

/// For what GstVideoAggregator would handle in terms of its own choice of frames.
inline GstAggregatorClass* plain_class() {
  return GST_AGGREGATOR_CLASS(g_type_class_peek(GST_TYPE_AGGREGATOR));
}

inline Accelerator& accelerator_of(void* aggregator) {
  return *static_cast<AcceleratedAggregator*>(aggregator)->accelerator;
}

inline LiveClock& clock_of(void* aggregator) {
  return *static_cast<AcceleratedAggregator*>(aggregator)->clock;
}

inline Qos& qos_of(void* aggregator) {
  return *static_cast<AcceleratedAggregator*>(aggregator)->qos;
}

inline std::atomic_ref<bool> failure_of(void* aggregator) {
  return std::atomic_ref(static_cast<AcceleratedAggregator*>(aggregator)->failed);
}

/// Runs work() unless the element has failed. False if it has now.
template <class Work>
bool unless_failed(void* aggregator, Work&& work) {
  const std::atomic_ref failed = failure_of(aggregator);
  if (!failed && !attempt(aggregator, work)) failed = true;
  return !failed;
}

inline bool is_live(GstAggregator* aggregator) {
  return GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(aggregator));
}

/// Has a sink pad pass on what the element does not handle to the base class's source pad alone, so
/// that other source pads can take it from there, in order with their frames.
void lead_to_own_source(GstPad* sink);

/// Of the frame that is `due` at that running time. 0 if it has no deadline.
std::int64_t time_to_deadline(GstAggregator* aggregator, GstClockTime due);

/// For when the base class reports a timeout, which it also does before the element is playing.
bool is_past_deadline(GstAggregator* aggregator, GstClockTime due);

/// Whether this is what the base class queues for a gap event.
inline bool is_gap(GstBuffer* buffer) {
  return gst_buffer_get_size(buffer) == 0 && GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP);
}

/// Throws, with the name, if the caps describe no frame or one past the limits.
GstVideoInfo info_of(const GstCaps* caps, const std::string& name);

/// Of a stream that states no rate, where one is needed.
inline constexpr std::int64_t default_period = GST_SECOND / 25;

/// 0 if it states no rate.
inline std::int64_t period_of(const GstVideoInfo& info) {
  return info.fps_n > 0 ? gst_util_uint64_scale_int(GST_SECOND, info.fps_d, info.fps_n) : 0;
}

/// A panorama needs a rate, also from stills.
inline void ensure_rate(GstVideoInfo& info) {
  if (info.fps_n != 0) return;
  info.fps_n = GST_SECOND / default_period;
  info.fps_d = 1;
}

}  // namespace seamline::gst

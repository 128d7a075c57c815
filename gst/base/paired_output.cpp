#include "gst/base/paired_output.h"

#include <algorithm>
#include <cmath>

#include "gst/base/aggregator.h"
#include "gst/memory/pools.h"

namespace seamline::gst {

void copy_reference_timestamps(GstBuffer* from, GstBuffer* to) {
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(from, &state,
                                                          GST_REFERENCE_TIMESTAMP_META_API_TYPE)) {
    GstMetaTransformCopy whole{FALSE, 0, G_MAXSIZE};
    meta->info->transform_func(to, meta, from, g_quark_from_static_string("gst-copy"), &whole);
  }
}

void PairedOutput::reset() {
  followed_.reset();
  last_time_.reset();
  count_ = 0;
}

void PairedOutput::set_caps(const GstCaps* caps) {
  const GstVideoInfo output = info_of(caps, "The output");
  if (output.fps_n != info().fps_n || output.fps_d != info().fps_d) count_ = 0;
  GST_OBJECT_LOCK(element_);
  GST_VIDEO_AGGREGATOR(element_)->info = output;
  GST_OBJECT_UNLOCK(element_);
  // The time that a live frame may wait for its partner.
  const GstClockTime wait = output.fps_n > 0 ? period_of(output) : default_period;
  gst_aggregator_set_latency(element_, wait, wait);
}

void PairedOutput::follow(const GstSegment& segment) {
  if (followed_ && gst_segment_is_equal(&*followed_, &segment)) return;
  followed_ = segment;
  gst_aggregator_update_segment(element_, &segment);
}

bool PairedOutput::negotiate(const Moment& moment) {
  bool changed = gst_pad_check_reconfigure(element_->srcpad) != FALSE;
  for (const auto& [pad, frame] : moment.inputs) {
    if (!frame || gst_video_info_is_equal(&pad->info, &frame->info)) continue;
    pad->info = frame->info;
    changed = true;
  }
  return (!changed && gst_pad_has_current_caps(element_->srcpad)) ||
         gst_aggregator_negotiate(element_);
}

GstFlowReturn PairedOutput::push(const Moment& moment,
                                 const std::function<void(GstBuffer*)>& draw) {
  if (!negotiate(moment)) {
    return GST_PAD_IS_FLUSHING(element_->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
  }
  if (failure_of(element_)) return flow_after_error;
  const InputFrame& stamp = *moment.stamp;
  const InputFrame& pace = *moment.pace;
  moment_ = &moment;
  last_time_ = stamp.time;
  GstFlowReturn flow = GST_FLOW_OK;
  const std::int64_t period = period_of(info());
  if (period == 0 || period == period_of(pace.info)) {
    origin_ = stamp.time;
    count_ = 1;
    const bool own_rate = period == 0 || period == period_of(stamp.info);
    flow = push_at(stamp.time, own_rate ? stamp.length : pace.length, draw);
  } else {
    const auto edge = [&](guint64 count) {
      const double elapsed = 1e9 * info().fps_d * static_cast<double>(count) / info().fps_n;
      return origin_ + std::llround(elapsed / std::abs(stamp.segment.rate));
    };
    const std::int64_t known_length = pace.length > 0 ? pace.length : pace.step;
    const std::int64_t length = known_length > 0 ? known_length : period;
    if (count_ == 0 || std::abs(stamp.time - edge(count_)) > 2 * std::max(period, length)) {
      origin_ = stamp.time;
      count_ = 0;
    }
    const std::int64_t end = stamp.time + length - std::min(period, length) / 4;
    for (; flow == GST_FLOW_OK && edge(count_) < end; ++count_) {
      flow = push_at(edge(count_), edge(count_ + 1) - edge(count_), draw);
    }
  }
  moment_ = nullptr;
  return flow;
}

/// `length` is 0 if it is unknown.
GstFlowReturn PairedOutput::push_at(std::int64_t time, std::int64_t length,
                                    const std::function<void(GstBuffer*)>& draw) {
  GstSegment& own = GST_AGGREGATOR_PAD(element_->srcpad)->segment;
  GST_OBJECT_LOCK(element_);
  const GstSegment segment = followed_.value_or(own);
  GST_OBJECT_UNLOCK(element_);
  // An offset can move a frame to before the segment.
  const auto base = static_cast<std::int64_t>(segment.base);
  if (time < base && time + length <= base) return GST_FLOW_OK;
  const auto position_of = [&](std::int64_t running_time) {
    guint64 position = 0;
    const int sign = gst_segment_position_from_running_time_full(
        &segment, GST_FORMAT_TIME, std::max(running_time, base), &position);
    return sign > 0 ? std::clamp(position, segment.start, segment.stop) : segment.start;
  };
  const GstClockTime first = position_of(time);
  const GstClockTime last = position_of(time + length);
  // A segment of the input's own ends with the input, and another may follow it.
  if (!followed_ && first == (segment.rate > 0 ? segment.stop : segment.start)) return GST_FLOW_EOS;
  const auto [pts, end] = std::minmax(first, last);
  const std::int64_t step = length > 0 ? length : moment_->pace->step;
  const OutputFrameTime slot{pts, length > 0 ? end - pts : GST_CLOCK_TIME_NONE,
                             gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, pts),
                             std::max(time, base), step > 0 ? step : default_period};
  GST_OBJECT_LOCK(element_);
  // Unless a seek has come since.
  if (own.start == segment.start && own.rate == segment.rate) own.position = last;
  GST_OBJECT_UNLOCK(element_);
  if (qos_of(element_).skips(slot)) return GST_FLOW_OK;

  const auto pool = adopt(gst_aggregator_get_buffer_pool(element_));
  if (!pool) return GST_FLOW_NOT_NEGOTIATED;
  Owned<GstBuffer> output;
  const bool drawn = unless_failed(element_, [&] {
    output = acquire_frame(pool.get(), info());
    if (!output) return;
    output->pts = slot.pts;
    output->duration = slot.duration;
    copy_reference_timestamps(moment_->stamp->buffer.get(), output.get());
    gst_aggregator_selected_samples(element_, slot.pts, GST_CLOCK_TIME_NONE, slot.duration,
                                    nullptr);
    draw(output.get());
  });
  if (!drawn) return flow_after_error;
  return output ? gst_aggregator_finish_buffer(element_, output.release()) : GST_FLOW_FLUSHING;
}

Owned<GstSample> PairedOutput::sample(GstAggregatorPad* pad) const {
  if (moment_ == nullptr) return nullptr;
  for (const auto& [input, frame] : moment_->inputs) {
    if (GST_AGGREGATOR_PAD(input) != pad || !frame) continue;
    const auto caps = adopt(gst_video_info_to_caps(&frame->info));
    return adopt(gst_sample_new(frame->buffer.get(), caps.get(), &frame->segment, nullptr));
  }
  return nullptr;
}

}  // namespace seamline::gst

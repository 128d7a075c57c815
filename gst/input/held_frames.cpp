#include "gst/input/held_frames.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// A shorter gap is the rounding of timestamps.
constexpr GstClockTime shortest_pause = 2 * GST_MSECOND;

/// In a segment event that has been opened: where it really starts.
constexpr const char* true_start = "seamline-true-start";

class HeldFrame {
 public:
  /// Opens a seek's segment at its start, so that the decoder drops none of the earlier frames. It
  /// would judge them by their durations, and NVIDIA's takes those from the bitstream's rate.
  GstPadProbeReturn open_segment(GstPad* /*pad*/, GstPadProbeInfo* info) {
    GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
    const GstSegment* given = time_segment_in(event);
    if (given == nullptr || !sought_ || given->rate <= 0) return GST_PAD_PROBE_OK;
    GstSegment segment = *given;
    packets_start_ = std::exchange(segment.start, 0);
    GstEvent* opened = gst_event_new_segment(&segment);
    gst_structure_set(gst_event_writable_structure(opened), true_start, G_TYPE_UINT64,
                      packets_start_, nullptr);
    replace_event(info, opened);
    return GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn take_packet(GstPad* pad, GstPadProbeInfo* info) {
    const GstSegment segment = time_segment_at(pad);
    const GstClockTime time = GST_BUFFER_PTS(info->data);
    if (sought_ && segment.rate > 0 && GST_CLOCK_TIME_IS_VALID(time))
      passed_stop_ = time >= segment.stop || (passed_stop_ && time >= packets_start_);
    return GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn take_frame(GstPad* pad, GstPadProbeInfo* info) {
    GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!segment_ || !GST_BUFFER_PTS_IS_VALID(frame)) return GST_PAD_PROBE_OK;
    const GstClockTime start = segment_->start;
    const GstClockTime end =
        frame->pts + (GST_BUFFER_DURATION_IS_VALID(frame) ? frame->duration : 0);
    const bool is_earlier = frame->pts < start && end <= start;
    if (!is_earlier) {
      if (shown_until_ == 0) show(pad, start, frame->pts);
      shown_until_ = end;
      if (frame->pts < start) {
        frame = writable_buffer(info);
        frame->pts = start;
        frame->duration = end - start;
      }
    }
    const bool may_be_needed = is_earlier || GST_CLOCK_TIME_IS_VALID(segment_->stop);
    frame_ = adopt(may_be_needed ? gst_buffer_ref(frame) : nullptr);
    return is_earlier ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn take_event(GstPad* pad, GstPadProbeInfo* info) {
    const GstEventType type = GST_EVENT_TYPE(info->data);
    if (type == GST_EVENT_SEGMENT) close_segment(info);
    if (type == GST_EVENT_EOS && passed_stop_ && segment_)
      show(pad, std::max(shown_until_, segment_->start), segment_->stop);
    if (type == GST_EVENT_FLUSH_STOP) {
      sought_ = true;
      passed_stop_ = false;
    }
    if (type == GST_EVENT_EOS || type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_SEGMENT) {
      frame_.reset();
      shown_until_ = 0;
    }
    return GST_PAD_PROBE_OK;
  }

 private:
  void close_segment(GstPadProbeInfo* info) {
    GstEvent* event = GST_PAD_PROBE_INFO_EVENT(info);
    segment_.reset();
    guint64 start = 0;
    if (!gst_structure_get_uint64(gst_event_get_structure(event), true_start, &start)) return;
    segment_ = *time_segment_in(event);
    segment_->start = start;
    replace_event(info, gst_event_new_segment(&*segment_));
  }

  void show(GstPad* pad, GstClockTime from, GstClockTime until) {
    const auto next = adopt(gst_pad_get_peer(pad));
    if (!frame_ || !next || !GST_CLOCK_TIME_IS_VALID(until) || until < from + shortest_pause)
      return;
    GstBuffer* copy = gst_buffer_copy(frame_.get());
    copy->pts = from;
    copy->dts = GST_CLOCK_TIME_NONE;
    copy->duration = until - from;
    gst_pad_chain(next.get(), copy);
  }

  /// A decoder may give its frames on another thread than takes its packets.
  std::atomic<bool> sought_ = false;
  std::atomic<bool> passed_stop_ = false;
  GstClockTime packets_start_ = 0;
  std::optional<GstSegment> segment_;  ///< The frames' true one, if it was opened.
  Owned<GstBuffer> frame_;
  GstClockTime shown_until_ = 0;
};

}  // namespace

void hold_frames_at_ends_of_seeks(GstPad* packets, GstPad* frames) {
  const auto held = std::make_shared<HeldFrame>();
  add_probe(packets, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            std::bind_front(&HeldFrame::open_segment, held));
  add_probe(packets, GST_PAD_PROBE_TYPE_BUFFER, std::bind_front(&HeldFrame::take_packet, held));
  add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER, std::bind_front(&HeldFrame::take_frame, held));
  add_probe(frames, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            std::bind_front(&HeldFrame::take_event, held));
}

}  // namespace seamline::gst

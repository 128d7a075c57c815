#include "gst/input/held_frames.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// A shorter gap is the rounding of timestamps.
constexpr GstClockTime shortest_pause = 2 * GST_MSECOND;

class HeldFrame {
 public:
  /// Makes each packet from before the segment reach 1 ns into it, so that its frame comes out.
  GstPadProbeReturn take_packet(GstPad* pad, GstPadProbeInfo* info) {
    const GstSegment segment = time_segment_at(pad);
    const GstBuffer* packet = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!sought_ || segment.rate <= 0 || !is_timed(packet)) return GST_PAD_PROBE_OK;
    passed_stop_ = packet->pts >= segment.stop || (passed_stop_ && packet->pts >= segment.start);
    if (packet->pts + packet->duration <= segment.start) {
      const GstClockTime duration = segment.start + 1 - packet->pts;
      writable_buffer(info)->duration = duration;
    }
    return GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn take_frame(GstPad* pad, GstPadProbeInfo* info) {
    const GstSegment segment = time_segment_at(pad);
    GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
    if (!sought_ || segment.rate <= 0 || !is_timed(frame)) return GST_PAD_PROBE_OK;
    const GstClockTime end = frame->pts + frame->duration;
    const bool is_earlier = end <= segment.start + 1;
    if (!is_earlier && shown_until_ == 0) show(pad, segment.start, frame->pts);
    if (!is_earlier) shown_until_ = end;
    const bool may_be_needed = is_earlier || GST_CLOCK_TIME_IS_VALID(segment.stop);
    frame_ = adopt(may_be_needed ? gst_buffer_ref(frame) : nullptr);
    return is_earlier ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn take_event(GstPad* pad, GstPadProbeInfo* info) {
    const GstEventType type = GST_EVENT_TYPE(info->data);
    if (type == GST_EVENT_EOS && passed_stop_) {
      const GstSegment segment = time_segment_at(pad);
      show(pad, std::max(shown_until_, segment.start), segment.stop);
    }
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
  static bool is_timed(const GstBuffer* buffer) {
    return GST_BUFFER_PTS_IS_VALID(buffer) && GST_BUFFER_DURATION_IS_VALID(buffer);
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
  Owned<GstBuffer> frame_;
  GstClockTime shown_until_ = 0;
};

}  // namespace

void hold_frames_at_ends_of_seeks(GstPad* packets, GstPad* frames) {
  const auto held = std::make_shared<HeldFrame>();
  add_probe(packets, GST_PAD_PROBE_TYPE_BUFFER, std::bind_front(&HeldFrame::take_packet, held));
  add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER, std::bind_front(&HeldFrame::take_frame, held));
  add_probe(frames, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            std::bind_front(&HeldFrame::take_event, held));
}

}  // namespace seamline::gst

#include "gst/input/lead_in.h"

#include <atomic>
#include <memory>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// What rounding leaves of the frame before the first.
bool is_sliver(GstPad* pad, const GstBuffer* frame) {
  return frame->pts == time_segment_at(pad).start && frame->duration <= GST_MSECOND;
}

void send_lead_in(GstPad* pad, GstBuffer* frame) {
  const GstSegment segment = time_segment_at(pad);
  if (segment.format != GST_FORMAT_TIME || segment.rate != 1) return;
  const GstClockTime lead = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, frame->pts);
  const GstClockTime slightest = GST_BUFFER_DURATION_IS_VALID(frame) ? frame->duration / 2 : 0;
  const auto next = adopt(gst_pad_get_peer(pad));
  if (!next || !GST_CLOCK_TIME_IS_VALID(lead) || lead <= slightest) return;

  // The frame's own segment may start as late as the frame.
  const GstClockTime position = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, frame->pts);
  GstSegment before;
  gst_segment_init(&before, GST_FORMAT_TIME);
  before.time = position > lead ? position - lead : 0;
  GstBuffer* copy = gst_buffer_copy(frame);
  copy->pts = 0;
  copy->dts = GST_CLOCK_TIME_NONE;
  copy->duration = lead;
  const auto own = adopt(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  GstEvent* opening = gst_event_new_segment(&before);
  gst_event_set_seqnum(opening, gst_event_get_seqnum(own.get()));
  gst_pad_send_event(next.get(), opening);
  gst_pad_chain(next.get(), copy);
  gst_pad_send_event(next.get(), gst_event_ref(own.get()));
}

}  // namespace

void show_first_frame_from_start(GstPad* frames) {
  add_probe(frames, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            [started = std::make_shared<std::atomic<bool>>()](GstPad* pad, GstPadProbeInfo* info) {
              if (!GST_IS_BUFFER(info->data)) {
                *started = false;
              } else if (!*started && is_sliver(pad, GST_PAD_PROBE_INFO_BUFFER(info))) {
                return GST_PAD_PROBE_DROP;
              } else if (!started->exchange(true)) {
                send_lead_in(pad, GST_PAD_PROBE_INFO_BUFFER(info));
              }
              return GST_PAD_PROBE_OK;
            });
}

}  // namespace seamline::gst

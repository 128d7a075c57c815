#include "gst/input/deinterlacer.h"

#include <gst/video/video.h>

#include <deque>
#include <memory>
#include <optional>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// With yadif, deinterlace stamps its frames with their neighbours' times (1.22 to 1.28). So each
/// frame goes in as exactly two fields, and what comes out gets the times in order.
struct FramesInDeinterlacer {
  struct Times {
    GstClockTime pts;
    GstClockTime duration;
  };

  void enter(GstElement* deinterlacer, GstBuffer* frame) {
    if (!top_first) {
      const auto caps = caps_at(static_pad(deinterlacer, "sink"));
      const char* order =
          gst_structure_get_string(gst_caps_get_structure(caps.get(), 0), "field-order");
      top_first = GST_BUFFER_FLAG_IS_SET(frame, GST_VIDEO_BUFFER_FLAG_TFF) ||
                  g_strcmp0(order, "top-field-first") == 0;
      set_if_present(deinterlacer, "fields", *top_first ? "top" : "bottom");
    }
    GST_BUFFER_FLAG_UNSET(frame, GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF |
                                     GST_VIDEO_BUFFER_FLAG_ONEFIELD);
    GST_BUFFER_FLAG_SET(
        frame, GST_VIDEO_BUFFER_FLAG_INTERLACED | (*top_first ? GST_VIDEO_BUFFER_FLAG_TFF : 0));
    times.push_back({frame->pts, frame->duration});
  }

  std::optional<bool> top_first;
  std::deque<Times> times;
};

}  // namespace

Owned<GstElement> make_deinterlacer() {
  auto deinterlacer = make_element("deinterlace");
  GstElement* element = deinterlacer.get();
  set_if_present(element, "method", "yadif");
  const auto held = std::make_shared<FramesInDeinterlacer>();
  add_probe(static_pad(element, "sink"), GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
            [=](GstPad*, GstPadProbeInfo* info) {
              if (GST_IS_BUFFER(info->data)) {
                held->enter(element, writable_buffer(info));
              } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_FLUSH_STOP) {
                held->times.clear();
              }
              return GST_PAD_PROBE_OK;
            });
  add_probe(static_pad(element, "src"), GST_PAD_PROBE_TYPE_BUFFER,
            [=](GstPad*, GstPadProbeInfo* info) {
              if (held->times.empty()) return GST_PAD_PROBE_DROP;
              GstBuffer* frame = writable_buffer(info);
              frame->pts = held->times.front().pts;
              frame->duration = held->times.front().duration;
              held->times.pop_front();
              return GST_PAD_PROBE_OK;
            });
  return deinterlacer;
}

}  // namespace seamline::gst

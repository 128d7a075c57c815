#include "gst/input/seek_overrun.h"

#include <algorithm>
#include <atomic>
#include <memory>

namespace seamline::gst {
namespace {

/// Longer than frames are reordered. A decoder ends the stream sooner, once it is past the stop.
constexpr std::int64_t overrun = 10 * GST_SECOND;

class SeekOverrun {
 public:
  explicit SeekOverrun(GstPad* bytes) : bytes_(bytes) {}

  GstPadProbeReturn take_event(GstPad* /*pad*/, GstPadProbeInfo* info) {
    const GstEventType type = GST_EVENT_TYPE(info->data);
    if (type == GST_EVENT_SEEK) move_stop(info);
    if (type == GST_EVENT_FLUSH_STOP) stop_ = asked_stop_.load();
    if (type == GST_EVENT_SEGMENT) restore_stop(info);
    return GST_PAD_PROBE_OK;
  }

 private:
  void move_stop(GstPadProbeInfo* info) {
    Seek seek(GST_PAD_PROBE_INFO_EVENT(info));
    if (seek.format != GST_FORMAT_TIME) return;
    if (seek.stop_type == GST_SEEK_TYPE_NONE) {
      asked_stop_ = stop_.load();
      return;
    }
    const bool moves = is_overrun(seek);
    asked_stop_ = moves ? seek.stop : GST_CLOCK_TIME_NONE;
    if ((seek.flags & GST_SEEK_FLAG_FLUSH) == 0) stop_ = GST_CLOCK_TIME_NONE;
    if (!moves) return;
    // matroskademux takes no stop unless it pulls.
    seek.stop = GST_PAD_MODE(bytes_) == GST_PAD_MODE_PULL ? seek.stop + overrun : -1;
    replace_event(info, seek.event());
  }

  void restore_stop(GstPadProbeInfo* info) const {
    const GstSegment* given = time_segment_in(GST_PAD_PROBE_INFO_EVENT(info));
    const GstClockTime stop = stop_;
    if (given == nullptr || !GST_CLOCK_TIME_IS_VALID(stop)) return;
    GstSegment segment = *given;
    segment.stop = std::min(segment.stop, segment.start + stop - std::min(stop, segment.time));
    replace_event(info, gst_event_new_segment(&segment));
  }

  GstPad* bytes_;
  /// Of the latest seek. The demuxer may refuse that, and has taken it once it flushes.
  std::atomic<GstClockTime> asked_stop_ = GST_CLOCK_TIME_NONE;
  std::atomic<GstClockTime> stop_ = GST_CLOCK_TIME_NONE;  ///< None unless it has been moved.
};

}  // namespace

bool is_overrun(const Seek& seek) {
  // The end of a segment seek is announced by the demuxer, with its own idea of the time.
  return (seek.flags & (GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT)) == GST_SEEK_FLAG_FLUSH &&
         seek.format == GST_FORMAT_TIME && seek.rate > 0 && seek.stop_type == GST_SEEK_TYPE_SET &&
         seek.stop >= 0 && seek.stop <= G_MAXINT64 - overrun;
}

void read_past_stops_of_seeks(GstElement* demuxer) {
  const auto seeks = std::make_shared<SeekOverrun>(static_pad(demuxer, "sink"));
  for_source_pads(demuxer, [seeks](GstPad* pad) {
    add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_BOTH | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
              std::bind_front(&SeekOverrun::take_event, seeks));
  });
}

}  // namespace seamline::gst

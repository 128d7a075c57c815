#include "gst/input/stated_length.h"

#include <algorithm>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

std::string seconds_text(GstClockTime time) {
  const GstClockTime tenths = (time + GST_SECOND / 20) / (GST_SECOND / 10);
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " s";
}

}  // namespace

void StatedLength::watch(GstElement* demuxer) {
  const std::string_view name = factory_name(demuxer);
  if (name == "avidemux") watch_riff_size(static_pad(demuxer, "sink"));
  // Others estimate their duration from what the file holds.
  if (name != "qtdemux" && name != "matroskademux" && name != "flvdemux") return;
  for_source_pads(demuxer, [this](GstPad* added) {
    add_probe(added, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
              [this](GstPad* pad, GstPadProbeInfo* info) {
                note(pad, info);
                return GST_PAD_PROBE_OK;
              });
  });
}

void StatedLength::watch_riff_size(GstPad* bytes) {
  add_probe(bytes, GST_PAD_PROBE_TYPE_BUFFER, [this](GstPad* pad, GstPadProbeInfo* info) {
    guint32 size = 0;
    gint64 found = 0;
    gst_buffer_extract(GST_PAD_PROBE_INFO_BUFFER(info), 4, &size, sizeof size);
    lacks_bytes_ = gst_pad_peer_query_duration(pad, GST_FORMAT_BYTES, &found) && found > 0 &&
                   size != G_MAXUINT32 && found < GUINT32_FROM_LE(size);
    return GST_PAD_PROBE_REMOVE;
  });
}

void StatedLength::note(GstPad* pad, GstPadProbeInfo* info) {
  const GstSegment segment = time_segment_at(pad);
  if (segment.format != GST_FORMAT_TIME) return;
  // An edit list moves the times. Without one, a length counts from 0, wherever the packets start.
  const bool is_edit = GST_CLOCK_TIME_IS_VALID(segment.stop);
  const auto on_timeline = [&](GstClockTime time) {
    return is_edit ? segment.time + std::max(time, segment.start) - segment.start : time;
  };
  if (GST_IS_BUFFER(info->data)) {
    const GstBuffer* packet = GST_PAD_PROBE_INFO_BUFFER(info);
    const GstClockTime time = GST_BUFFER_PTS_IS_VALID(packet) ? packet->pts : packet->dts;
    const std::scoped_lock lock(mutex_);
    if (g_str_has_prefix(GST_PAD_NAME(pad), "video")) untimed_ = !GST_CLOCK_TIME_IS_VALID(time);
    if (!GST_CLOCK_TIME_IS_VALID(time)) return;
    const GstClockTime end =
        on_timeline(time + (GST_BUFFER_DURATION_IS_VALID(packet) ? packet->duration : 0));
    if (end <= furthest_) return;
    last_step_ = furthest_ > 0 ? end - furthest_ : 0;
    furthest_ = end;
  } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_EOS &&
             g_str_has_prefix(GST_PAD_NAME(pad), "video")) {
    gint64 duration = 0;
    if (!gst_pad_query_duration(pad, GST_FORMAT_TIME, &duration) || duration <= 0) return;
    // A track that the demuxer leaves out may be the longest.
    const std::scoped_lock lock(mutex_);
    stated_ = std::min<GstClockTime>(duration, is_edit ? on_timeline(segment.stop) : duration);
  }
}

std::string StatedLength::shortfall() const {
  if (lacks_bytes_) return "It is truncated: it is shorter than it says";
  const std::scoped_lock lock(mutex_);
  const GstClockTime tolerance = std::max<GstClockTime>(GST_SECOND / 4, 2 * last_step_);
  if (untimed_ || furthest_ + tolerance >= stated_) return "";
  return "It is truncated or damaged: it says that it lasts " + seconds_text(stated_) +
         ", and ends after " + seconds_text(furthest_);
}

}  // namespace seamline::gst

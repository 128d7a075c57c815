#include "gst/input/seekability.h"

#include <utility>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

template <class Target>
std::optional<bool> ask(gboolean (*send)(Target*, GstQuery*), Target* target, GstFormat format) {
  const auto query = adopt(gst_query_new_seeking(format));
  if (!send(target, query.get())) return std::nullopt;
  gboolean seekable = FALSE;
  gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  return seekable != FALSE;
}

GstPadProbeReturn answer_seeking(GstQuery* query, bool seeks_in_time) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
  gst_query_set_seeking(query, format, seeks_in_time && format == GST_FORMAT_TIME, 0, -1);
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace

std::optional<bool> is_seekable(GstElement* element, GstFormat format) {
  return ask(gst_element_query, element, format);
}

std::optional<bool> is_seekable(GstPad* source, GstFormat format) {
  return ask(gst_pad_query, source, format);
}

std::optional<bool> is_peer_seekable(GstPad* sink, GstFormat format) {
  return ask(gst_pad_peer_query, sink, format);
}

void judge_seeks_in_pushed_bytes(GstElement* demuxer,
                                 std::function<std::optional<bool>()> verdict) {
  const auto answer = [bytes = static_pad(demuxer, "sink"), verdict = std::move(verdict)](
                          GstPad*, GstPadProbeInfo* info) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    // A segment in time comes from an adaptive demuxer, which does the seeking.
    if (GST_QUERY_TYPE(query) != GST_QUERY_SEEKING || GST_PAD_MODE(bytes) != GST_PAD_MODE_PUSH ||
        time_segment_at(bytes).format == GST_FORMAT_TIME) {
      return GST_PAD_PROBE_OK;
    }
    const std::optional<bool> seeks =
        is_peer_seekable(bytes, GST_FORMAT_BYTES) == true ? verdict() : false;
    return seeks ? answer_seeking(query, *seeks) : GST_PAD_PROBE_OK;
  };
  for_source_pads(demuxer, [answer](GstPad* stream) {
    add_probe(stream, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH, answer);
  });
}

std::optional<Seeks> seeks_of(GstElement* element) {
  const std::string_view name = factory_name(element);
  if (name == "qtdemux" || name == "matroskademux") return Seeks::both_ways;
  // It guesses a byte from the bit rate, and cannot find the next frame from there.
  if (name == "ivfparse") return Seeks::none;
  return std::nullopt;
}

void limit_seeks(GstPad* output, const SeekLimit& allowed) {
  add_probe(output, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
            [allowed](GstPad*, GstPadProbeInfo* info) {
              GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
              if (GST_QUERY_TYPE(query) != GST_QUERY_SEEKING || *allowed != Seeks::none)
                return GST_PAD_PROBE_OK;
              return answer_seeking(query, false);
            });
  // A probe cannot refuse an event.
  const auto take = [](GstPad* pad, GstObject* parent, GstEvent* event) -> gboolean {
    const Seeks most = **static_cast<SeekLimit*>(pad->eventdata);
    if (event->type != GST_EVENT_SEEK ||
        most >= (Seek(event).rate > 0 ? Seeks::forwards : Seeks::both_ways))
      return gst_pad_event_default(pad, parent, event);
    gst_event_unref(event);
    return FALSE;
  };
  gst_pad_set_event_function_full(output, take, new SeekLimit(allowed),
                                  [](gpointer limit) { delete static_cast<SeekLimit*>(limit); });
}

void check_backward_packets(GstPad* video, std::function<void(const std::string&)> fail) {
  add_probe(video, GST_PAD_PROBE_TYPE_BUFFER,
            [fail = std::move(fail), key_time = GstClockTime{0}](GstPad* pad,
                                                                 GstPadProbeInfo* info) mutable {
              if (time_segment_at(pad).rate > 0) return GST_PAD_PROBE_OK;
              const GstBuffer* packet = GST_PAD_PROBE_INFO_BUFFER(info);
              if (!GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT))
                key_time = packet->pts;
              const bool is_timed = GST_BUFFER_PTS_IS_VALID(packet);
              if (is_timed && packet->pts >= key_time) return GST_PAD_PROBE_OK;
              fail(std::string("It cannot be played backwards, as ") +
                   (is_timed ? "it has open GOPs" : "its frames then have no timestamps"));
              return GST_PAD_PROBE_DROP;
            });
}

}  // namespace seamline::gst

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
    if (!seeks) return GST_PAD_PROBE_OK;
    GstFormat format = GST_FORMAT_UNDEFINED;
    gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
    gst_query_set_seeking(query, format, *seeks && format == GST_FORMAT_TIME, 0, -1);
    return GST_PAD_PROBE_HANDLED;
  };
  for_source_pads(demuxer, [answer](GstPad* stream) {
    add_probe(stream, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH, answer);
  });
}

}  // namespace seamline::gst

#include "gst/input/demuxing.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "gst/input/colour_labels.h"
#include "gst/input/quicktime.h"
#include "gst/input/seek_overrun.h"
#include "gst/input/seek_search.h"
#include "gst/input/seekability.h"
#include "gst/input/transport_stream.h"
#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// parsebin drops an element's errors until a moment after it has started it. A demuxer with a
/// thread of its own may have given up by then, and nothing would ever come of the file.
void keep_early_errors(GstElement* parsebin, GstElement* child) {
  if (!is_of_class(gst_element_get_factory(child), "Demux")) return;
  intercept_messages(child, [=](GstMessage* message) {
    GstState state = GST_STATE_NULL;
    if (message->type == GST_MESSAGE_ERROR) gst_element_get_state(child, &state, nullptr, 0);
    if (state < GST_STATE_PAUSED) return false;
    gst_element_post_message(parsebin, gst_message_ref(message));
    return true;
  });
}

/// A parser gives the form that the next element asks for, and the decoder is not chosen yet.
void ask_for_whole_frames(GstElement* parser, const char* wanted) {
  add_probe(static_pad(parser, "src"),
            GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
            [wanted](GstPad*, GstPadProbeInfo* info) {
              GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
              if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return GST_PAD_PROBE_OK;
              GstCaps* filter = nullptr;
              gst_query_parse_caps(query, &filter);
              auto caps = adopt(gst_caps_from_string(wanted));
              if (filter != nullptr) {
                caps = adopt(gst_caps_intersect_full(caps.get(), filter, GST_CAPS_INTERSECT_FIRST));
              }
              gst_query_set_caps_result(query, caps.get());
              return GST_PAD_PROBE_HANDLED;
            });
}

/// The later parts of a recording state where they end, not how long they are.
void count_duration_from_start(GstPad* stream) {
  const auto start = std::make_shared<std::atomic<gint64>>(0);
  add_probe(stream, GST_PAD_PROBE_TYPE_BUFFER, [start](GstPad* pad, GstPadProbeInfo*) {
    const GstSegment segment = time_segment_at(pad);
    *start = static_cast<gint64>(segment.start - segment.time);
    return GST_PAD_PROBE_REMOVE;
  });
  add_probe(stream, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PULL,
            [start](GstPad*, GstPadProbeInfo* info) {
              GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
              if (GST_QUERY_TYPE(query) != GST_QUERY_DURATION) return GST_PAD_PROBE_OK;
              GstFormat format = GST_FORMAT_UNDEFINED;
              gint64 end = 0;
              gst_query_parse_duration(query, &format, &end);
              if (format == GST_FORMAT_TIME && end > *start) {
                gst_query_set_duration(query, format, end - *start);
              }
              return GST_PAD_PROBE_OK;
            });
}

/// matroskademux puts a header before each ProRes frame, and loses the frame's time in doing so
/// (1.22 to 1.28). Its position is still that time, unless it plays backwards.
void restore_prores_times(GstPad* stream) {
  if (media_type(caps_at(stream).get()) != "video/x-prores") return;
  add_probe(stream, GST_PAD_PROBE_TYPE_BUFFER, [](GstPad* pad, GstPadProbeInfo* info) {
    gint64 position = 0;
    const GstSegment segment = time_segment_at(pad);
    if (!GST_BUFFER_PTS_IS_VALID(info->data) && segment.rate > 0 &&
        gst_pad_query_position(pad, GST_FORMAT_TIME, &position)) {
      writable_buffer(info)->pts = position + segment.start - segment.time;
    }
    return GST_PAD_PROBE_OK;
  });
}

/// FFmpeg notes full range in a Y4M's header, and y4mdec passes that over (1.22 to 1.28).
void read_range_of_y4m(GstElement* parser) {
  add_probe(static_pad(parser, "sink"), GST_PAD_PROBE_TYPE_BUFFER,
            [parser](GstPad*, GstPadProbeInfo* info) {
              std::string header(256, 0);
              gst_buffer_extract(GST_PAD_PROBE_INFO_BUFFER(info), 0, header.data(), header.size());
              if (header.find(" XCOLORRANGE=FULL") < header.find('\n')) {
                for_source_pads(GST_ELEMENT_PARENT(parser), [](GstPad* frames) {
                  edit_caps(frames, [](GstStructure* format) {
                    gst_structure_set(format, "colorimetry", G_TYPE_STRING, full_range, nullptr);
                  });
                });
              }
              return GST_PAD_PROBE_REMOVE;
            });
}

/// MPEG's demuxers start with the stream that comes first in the file, and parsers then drop the
/// sound from before it. The probe is a blocking one so as to come before parsebin's, which takes
/// the events of a stream that has no parser.
void start_at_the_beginning(GstPad* stream) {
  add_probe(
      stream,
      GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      [](GstPad*, GstPadProbeInfo* info) {
        if (GST_IS_BUFFER(info->data)) return GST_PAD_PROBE_REMOVE;
        if (const GstSegment* given = time_segment_in(GST_PAD_PROBE_INFO_EVENT(info))) {
          GstSegment segment = *given;
          const guint64 hidden = std::min(segment.start, segment.time);
          segment.start -= hidden;
          segment.time -= hidden;
          replace_event(info, gst_event_new_segment(&segment));
        }
        return GST_PAD_PROBE_PASS;
      });
}

/// A playlist's times count from its first frame, which MPEG-TS puts a second or two after its own
/// zero. And the sound for a segment's first frames may be in the segment before.
void seek_early_in_playlist(GstPad* stream) {
  add_probe(stream, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, [](GstPad*, GstPadProbeInfo* info) {
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_SEEK) return GST_PAD_PROBE_OK;
    Seek seek(GST_PAD_PROBE_INFO_EVENT(info));
    if (seek.is_plain()) seek.start -= std::min<gint64>(seek.start, 3 * GST_SECOND);
    replace_event(info, seek.event());
    return GST_PAD_PROBE_OK;
  });
}

/// Motion JPEG over HTTP holds no times, and a camera sends each picture as it takes it.
void stamp_with_arrival(GstPad* stream) {
  add_probe(stream, GST_PAD_PROBE_TYPE_BUFFER,
            [first = std::make_shared<gint64>(0)](GstPad*, GstPadProbeInfo* info) {
              const gint64 now = g_get_monotonic_time();
              if (*first == 0) *first = now;
              GstBuffer* picture = writable_buffer(info);
              picture->pts = picture->dts = (now - *first) * GST_USECOND;
              return GST_PAD_PROBE_OK;
            });
}

/// Before 1.24, FFmpeg's demuxers are given no bytes at the end of a file, and some ask for ever.
void refuse_reads_past_the_end(GstElement* demuxer) {
  add_probe(static_pad(demuxer, "sink"), GST_PAD_PROBE_TYPE_PULL | GST_PAD_PROBE_TYPE_BLOCK,
            [](GstPad* pad, GstPadProbeInfo* info) {
              gint64 size = 0;
              if (info->data != nullptr ||
                  !gst_pad_peer_query_duration(pad, GST_FORMAT_BYTES, &size) ||
                  std::cmp_less(info->offset, size)) {
                return GST_PAD_PROBE_PASS;
              }
              GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
              return GST_PAD_PROBE_HANDLED;
            });
}

/// Unless it can read ahead to the file's index, mxfdemux crashes or gives nothing (1.22 to 1.28).
/// A message with a word of the URI, such as its extension, would be withheld.
void refuse_pushed_mxf(GstElement* demuxer) {
  add_probe(static_pad(demuxer, "sink"), GST_PAD_PROBE_TYPE_PUSH | GST_PAD_PROBE_TYPE_BUFFER,
            [demuxer](GstPad*, GstPadProbeInfo* info) {
              GST_ELEMENT_ERROR(demuxer, STREAM, DEMUX,
                                ("Its format can only be read from disk: download it first"),
                                (nullptr));
              gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
              GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
              return GST_PAD_PROBE_HANDLED;
            });
}

}  // namespace

GstElement* make_parsebin() {
  GstElement* parsebin = gst_element_factory_make("parsebin", nullptr);
  if (parsebin == nullptr) return nullptr;
  // hlsdemux2 and its kin need the buffering and the choice of streams of playbin3 around them.
  const auto select = +[](GstElement*, GstPad*, GstCaps*, GstElementFactory* factory) {
    constexpr int try_it = 0;
    constexpr int skip_it = 2;
    const char* plugin = gst_plugin_feature_get_plugin_name(GST_PLUGIN_FEATURE(factory));
    return g_strcmp0(plugin, "adaptivedemux2") == 0 ? skip_it : try_it;
  };
  g_signal_connect(parsebin, "autoplug-select", G_CALLBACK(select), nullptr);
  g_signal_connect(parsebin, "element-added", G_CALLBACK(keep_early_errors), nullptr);
  return parsebin;
}

void prepare_for_parsing(GstElement* element, const Location& location, unsigned latency_ms) {
  const bool is_recording = location.is_recording();
  const std::string_view name = factory_name(element);
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
  };
  if (is_of_class(gst_element_get_factory(element), "Demux")) {
    for_source_pads(element, [](GstPad* pad) { edit_caps(pad, set_container_colorimetry_aside); });
  }
  if (name.starts_with("avdemux_")) refuse_reads_past_the_end(element);
  if (name == "y4mdec") read_range_of_y4m(element);
  if (name == "mxfdemux") refuse_pushed_mxf(element);
  if (name == "qtdemux") correct_quicktime(element);
  if (is_among({"qtdemux", "matroskademux", "flvdemux"})) read_past_stops_of_seeks(element);
  // These would refuse, or land elsewhere.
  if (is_among({"avidemux", "flvdemux", "asfdemux", "oggdemux", "y4mdec"}))
    judge_seeks_in_pushed_bytes(element, [] { return false; });
  if (is_among({"matroskademux", "mpegpsdemux"}))
    judge_seeks_in_pushed_bytes(element, [] { return std::nullopt; });
  // It says no while it cannot estimate the duration, which a search does not need.
  if (name == "tsdemux" && is_recording) judge_seeks_in_pushed_bytes(element, [] { return true; });
  if (name == "tsdemux") set_if_present(element, "latency", std::to_string(latency_ms));
  if (name == "tsdemux" && is_recording)
    keep_transport_stream_times(element, location.local_path());
  if (is_among({"tsdemux", "mpegpsdemux"}) && is_recording) {
    for_source_pads(element, start_at_the_beginning);
  }
  if (is_among({"mpegpsdemux", "mxfdemux"}) && is_recording)
    search_on_seeks(element, [] { return false; });
  if (name == "matroskademux") {
    set_if_present(element, "max-gap-time", "0");  // Or it closes pauses of over 2 s.
    for_source_pads(element, count_duration_from_start);
    for_source_pads(element, restore_prores_times);
  }
  if (name == "hlsdemux") for_source_pads(element, seek_early_in_playlist);
  if (name == "multipartdemux" && location.scheme() != "file") {
    for_source_pads(element, stamp_with_arrival);
  }
  if (name == "h264parse") ask_for_whole_frames(element, "video/x-h264, alignment=au");
  if (name == "h265parse") ask_for_whole_frames(element, "video/x-h265, alignment=au");
  if (name == "av1parse") ask_for_whole_frames(element, "video/x-av1, alignment=tu");
  if (name == "vp9parse") ask_for_whole_frames(element, "video/x-vp9, alignment=super-frame");
}

}  // namespace seamline::gst

#include "gst/stitchsrc/persistent_sources.h"

#include <gst/app/gstappsrc.h>
#include <gst/audio/audio.h>

#include <utility>

#include "gst/input/wiring.h"

namespace seamline::gst {
namespace {

/// Stereo at 48 kHz, or the nearest that is allowed.
Owned<GstCaps> choose_sound_caps(GstCaps* allowed) {
  int rate = 48000;
  int channels = 2;
  if (gst_caps_get_size(allowed) > 0) {
    auto wanted =
        adopt(gst_caps_new_simple("audio/x-raw", "channels", G_TYPE_INT, channels, nullptr));
    wanted =
        adopt(gst_caps_merge(gst_caps_intersect(allowed, wanted.get()), gst_caps_ref(allowed)));
    const auto first = adopt(gst_structure_copy(gst_caps_get_structure(wanted.get(), 0)));
    for (const auto& [name, value] : {std::pair("rate", &rate), std::pair("channels", &channels)}) {
      if (!gst_structure_has_field(first.get(), name)) continue;
      gst_structure_fixate_field_nearest_int(first.get(), name, *value);
      gst_structure_get_int(first.get(), name, value);
    }
  }
  return adopt(gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING, GST_AUDIO_NE(F32),
                                   "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT, channels,
                                   nullptr));
}

}  // namespace

GstElement* PersistentSources::add(const char* factory) {
  return children_.emplace_back(add_element(bin_, factory));
}

GstElement* PersistentSources::add_source(GstClockTime latency) {
  GstElement* source = add("appsrc");
  g_object_set(source, "is-live", TRUE, "format", GST_FORMAT_TIME, "max-bytes", guint64{0},
               "min-latency", static_cast<gint64>(latency), "max-latency", gint64{-1},
               "emit-signals", FALSE, nullptr);
  gst_util_set_object_arg(G_OBJECT(source), "leaky-type", "downstream");
  return source;
}

PersistentSources::Sound PersistentSources::add_sound(GstClockTime latency, GstCaps* allowed) {
  const auto in_one_format = [caps = choose_sound_caps(allowed), this] {
    GstElement* filter = add("capsfilter");
    g_object_set(filter, "caps", caps.get(), nullptr);
    return filter;
  };
  GstElement* silence = add("audiotestsrc");
  g_object_set(silence, "is-live", TRUE, nullptr);
  gst_util_set_object_arg(G_OBJECT(silence), "wave", "silence");
  GstElement* source = add_source(latency);
  GstElement* mixer = add("audiomixer");
  // With a clock and no base time yet, it would run ahead, and then drop the sound as late.
  gst_util_set_object_arg(G_OBJECT(mixer), "start-time-selection", "first");
  GstElement* last = add("audioconvert");
  gst_element_link_many(silence, in_one_format(), mixer, in_one_format(), last, nullptr);
  gst_element_link_many(source, add("audioconvert"), add("audioresample"), in_one_format(), mixer,
                        nullptr);
  return {source, adopt(gst_element_get_static_pad(last, "src"))};
}

bool PersistentSources::send_downstream(GstEvent* event) const {
  bool sent = true;
  for (GstElement* child : children_) {
    if (!GST_OBJECT_FLAG_IS_SET(child, GST_ELEMENT_FLAG_SOURCE)) continue;
    if (event->type == GST_EVENT_EOS && GST_IS_APP_SRC(child)) {
      // In 1.28 it would hold the event back until its first buffer.
      gst_app_src_end_of_stream(GST_APP_SRC(child));
    } else {
      sent = gst_element_send_event(child, gst_event_ref(event)) && sent;
    }
  }
  return sent;
}

void PersistentSources::clear() {
  for (GstElement* child : std::exchange(children_, {})) discard(child);
}

}  // namespace seamline::gst

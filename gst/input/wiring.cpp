#include "gst/input/wiring.h"

#include <memory>
#include <stdexcept>
#include <utility>

namespace seamline::gst {
namespace {

template <class Handler>
void delete_handler(gpointer handler) {
  delete static_cast<Handler*>(handler);
}

}  // namespace

Owned<GstElement> make_element(const char* factory, const char* name) {
  GstElement* element = gst_element_factory_make(factory, name);
  if (element == nullptr) {
    throw std::runtime_error(std::string("GStreamer has no ") + factory +
                             ": install its base, good and bad plugins");
  }
  return adopt(GST_ELEMENT(gst_object_ref_sink(element)));
}

GstElement* add_element(GstBin* bin, const char* factory, const char* name) {
  const auto element = make_element(factory, name);
  gst_bin_add(bin, element.get());
  return element.get();
}

void discard(GstElement* element) {
  gst_element_set_locked_state(element, TRUE);
  gst_element_set_state(element, GST_STATE_NULL);
  gst_bin_remove(GST_BIN(GST_ELEMENT_PARENT(element)), element);
}

void divert_messages(GstElement* element, std::function<void(GstMessage*)> handler) {
  using Handler = decltype(handler);
  const auto bus = adopt(gst_bus_new());
  gst_bus_set_sync_handler(
      bus.get(),
      [](GstBus*, GstMessage* message, gpointer call) {
        (*static_cast<Handler*>(call))(adopt(message).get());
        return GST_BUS_DROP;
      },
      new Handler(std::move(handler)), delete_handler<Handler>);
  gst_element_set_bus(element, bus.get());
}

void intercept_messages(GstElement* element, std::function<bool(GstMessage*)> take) {
  const std::shared_ptr usual = adopt(gst_element_get_bus(element));
  divert_messages(element, [usual, take = std::move(take)](GstMessage* message) {
    if (!take(message)) gst_bus_post(usual.get(), gst_message_ref(message));
  });
}

std::string_view factory_name(GstElement* element) {
  GstElementFactory* factory = gst_element_get_factory(element);
  return factory != nullptr ? GST_OBJECT_NAME(factory) : "";
}

bool is_of_class(GstElementFactory* factory, std::string_view word) {
  const char* klass = factory != nullptr
                          ? gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS)
                          : nullptr;
  return klass != nullptr && std::string_view(klass).find(word) != std::string_view::npos;
}

GstPad* static_pad(GstElement* element, const char* name) {
  return adopt(gst_element_get_static_pad(element, name)).get();
}

void set_if_present(GstElement* element, const char* property, const std::string& value) {
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), property);
  if (spec == nullptr || (spec->flags & G_PARAM_WRITABLE) == 0) return;
  gst_util_set_object_arg(G_OBJECT(element), property, value.c_str());
}

gulong add_probe(GstPad* pad, int types, Probe probe) {
  return gst_pad_add_probe(
      pad, GstPadProbeType(types),
      [](GstPad* self, GstPadProbeInfo* info, gpointer call) {
        return (*static_cast<Probe*>(call))(self, info);
      },
      new Probe(std::move(probe)), delete_handler<Probe>);
}

void replace_event(GstPadProbeInfo* info, GstEvent* event) {
  const auto old = adopt(GST_PAD_PROBE_INFO_EVENT(info));
  gst_event_set_seqnum(event, gst_event_get_seqnum(old.get()));
  info->data = event;
}

GstBuffer* writable_buffer(GstPadProbeInfo* info) {
  info->data = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
  return GST_PAD_PROBE_INFO_BUFFER(info);
}

void edit_caps(GstPad* pad, std::function<void(GstStructure*)> edit) {
  const auto edited = [edit = std::move(edit)](const GstCaps* old) {
    const auto caps = adopt(gst_caps_copy(old));
    edit(gst_caps_get_structure(caps.get(), 0));
    return gst_event_new_caps(caps.get());
  };
  if (const auto current = adopt(gst_pad_get_current_caps(pad))) {
    gst_pad_store_sticky_event(pad, adopt(edited(current.get())).get());
  }
  add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [edited](GstPad*, GstPadProbeInfo* info) {
    if (const GstCaps* old = caps_in(GST_PAD_PROBE_INFO_EVENT(info)))
      replace_event(info, edited(old));
    return GST_PAD_PROBE_OK;
  });
}

void for_source_pads(GstElement* element, std::function<void(GstPad*)> handler) {
  using Handler = decltype(handler);
  const auto call = +[](GstElement*, GstPad* pad, gpointer data) -> gboolean {
    if (GST_PAD_IS_SRC(pad)) (*static_cast<Handler*>(data))(pad);
    return TRUE;
  };
  gst_element_foreach_src_pad(element, call, &handler);
  g_signal_connect_data(
      element, "pad-added", G_CALLBACK(call), new Handler(std::move(handler)),
      [](gpointer data, GClosure*) { delete_handler<Handler>(data); }, GConnectFlags(0));
}

void for_new_children(GstElement* bin, std::function<void(GstElement*)> handler) {
  using Handler = decltype(handler);
  const auto call = +[](GstBin*, GstBin*, GstElement* child, gpointer data) {
    (*static_cast<Handler*>(data))(child);
  };
  g_signal_connect_data(
      bin, "deep-element-added", G_CALLBACK(call), new Handler(std::move(handler)),
      [](gpointer data, GClosure*) { delete_handler<Handler>(data); }, GConnectFlags(0));
}

Seek::Seek(GstEvent* event) {
  gst_event_parse_seek(event, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
}

bool Seek::is_plain() const {
  return format == GST_FORMAT_TIME && rate > 0 && (flags & GST_SEEK_FLAG_FLUSH) != 0 &&
         start_type == GST_SEEK_TYPE_SET && start >= 0;
}

GstEvent* Seek::moved_by(std::int64_t shift) const {
  const auto moved = [&](GstSeekType type, gint64 time) {
    const bool is_time = format == GST_FORMAT_TIME && type == GST_SEEK_TYPE_SET && time >= 0;
    return is_time ? std::min(time, G_MAXINT64 - std::max<gint64>(shift, 0)) + shift : time;
  };
  return gst_event_new_seek(rate, format, flags, start_type, moved(start_type, start), stop_type,
                            moved(stop_type, stop));
}

GstCaps* caps_in(GstEvent* event) {
  GstCaps* caps = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) gst_event_parse_caps(event, &caps);
  return caps;
}

const GstSegment* time_segment_in(GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT) return nullptr;
  const GstSegment* segment = nullptr;
  gst_event_parse_segment(event, &segment);
  return segment->format == GST_FORMAT_TIME ? segment : nullptr;
}

Owned<GstCaps> caps_at(GstPad* pad) {
  GstCaps* current = gst_pad_get_current_caps(pad);
  return adopt(current != nullptr ? current : gst_pad_query_caps(pad, nullptr));
}

GstSegment time_segment_at(GstPad* pad) {
  const auto event = adopt(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  const GstSegment* segment = event ? time_segment_in(event.get()) : nullptr;
  return segment != nullptr ? *segment : GstSegment{};
}

std::string_view media_type(const GstCaps* caps) {
  return caps != nullptr && gst_caps_get_size(caps) > 0
             ? gst_structure_get_name(gst_caps_get_structure(caps, 0))
             : "";
}

GstDebugCategory* input_log() {
  static GstDebugCategory* const category = [] {
    GstDebugCategory* made = nullptr;
    GST_DEBUG_CATEGORY_INIT(made, "seamline", 0, "Seamline");
    return made;
  }();
  return category;
}

}  // namespace seamline::gst

// A plugin of hardware encoders that need no hardware. Each has its model's properties and caps,
// fails as it does, and has x264enc or x265enc make the stream that it would.
//
// $MOCK_ENCODERS and $MOCK_DRIVER choose them, as for models_for().
#include <gst/video/video.h>

#include "gst/gobject/owned.h"
#include "tests/mocks/encoders/models.h"

#define PACKAGE "mock-encoders"

namespace seamline::mock {
namespace {

using gst::adopt;

struct MockClass {
  GstBinClass parent;
  const Model* model;
};

const Model& model_of(gpointer element) {
  return *reinterpret_cast<MockClass*>(G_OBJECT_GET_CLASS(element))->model;
}

gst::Owned<GstElement> part_of(gpointer element, const char* name) {
  return adopt(gst_bin_get_by_name(GST_BIN(element), name));
}

gst::Owned<GstPad> pad_of(gpointer element, const char* name) {
  return adopt(gst_element_get_static_pad(GST_ELEMENT(element), name));
}

Situation situation_of(GstObject* element, const GstCaps* caps) {
  const Model& model = model_of(element);
  Situation now;
  for (const Property& property : model.properties) {
    const auto* set =
        static_cast<char*>(g_object_get_data(G_OBJECT(element), property.name.c_str()));
    now.properties[property.name] = set != nullptr ? set : property.initial;
  }
  now.ten_bits = g_str_equal(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"),
                             "P010_10LE") != FALSE;
  const auto own = adopt(gst_caps_from_string(model.source_caps.c_str()));
  const auto allowed =
      adopt(gst_caps_normalize(gst_pad_peer_query_caps(pad_of(element, "src").get(), own.get())));
  for (guint i = 0; i < gst_caps_get_size(allowed.get()); ++i) {
    const char* profile =
        gst_structure_get_string(gst_caps_get_structure(allowed.get(), i), "profile");
    if (profile != nullptr) now.profiles.emplace_back(profile);
  }
  return now;
}

void configure(GstObject* element, const Session& session) {
  const Model& model = model_of(element);
  const auto encoder = part_of(element, "software");
  const auto set = [&](const char* name, const std::string& value) {
    gst_util_set_object_arg(G_OBJECT(encoder.get()), name, value.c_str());
  };
  // It takes settings only while it is stopped. A new link has the stream's start sent again.
  const auto depth = part_of(element, "depth");
  gst_element_unlink(depth.get(), encoder.get());
  gst_util_set_object_arg(
      G_OBJECT(depth.get()), "caps",
      session.profile == "main-10" ? "video/x-raw,format=I420_10LE" : "video/x-raw,format=I420");
  gst_element_set_state(encoder.get(), GST_STATE_NULL);
  set("key-int-max", std::to_string(session.gop));
  if (session.quantiser < 0) {
    set("bitrate", std::to_string(session.kilobits > 0 ? session.kilobits : 1234));
  } else if (model.codec == "h264") {
    set("pass", "quant");
    set("quantizer", std::to_string(session.quantiser));
  } else {
    set("qp", std::to_string(session.quantiser));
  }
  const std::string caps =
      "video/x-" + model.codec + ",stream-format=byte-stream,profile=" + session.profile;
  gst_util_set_object_arg(G_OBJECT(part_of(element, "profile").get()), "caps", caps.c_str());
  gst_element_link_pads_full(depth.get(), "src", encoder.get(), "sink", GST_PAD_LINK_CHECK_NOTHING);
  gst_element_sync_state_with_parent(encoder.get());
}

/// The caps for the elements inside; null if the model would not open.
GstCaps* open_for(GstObject* element, const GstCaps* caps) {
  const Model& model = model_of(element);
  auto inner = adopt(gst_caps_copy(caps));
  if (model.codec.empty()) {
    gst_caps_set_features(inner.get(), 0, gst_caps_features_from_string("memory:NVMM"));
    return inner.release();
  }
  const Session session = model.open(situation_of(element, caps));
  if (!session.error.empty()) {
    GST_ELEMENT_ERROR(element, LIBRARY, INIT, ("%s", session.error.c_str()), (nullptr));
  }
  if (!session.opens) return nullptr;
  configure(element, session);
  gst_caps_set_features(inner.get(), 0, nullptr);
  if (!session.labels_colours) {
    gst_caps_set_simple(inner.get(), "colorimetry", G_TYPE_STRING, "2:3:0:0", nullptr);
  }
  if (!session.writes_mastering_metadata) {
    gst_structure_remove_fields(gst_caps_get_structure(inner.get(), 0), "mastering-display-info",
                                "content-light-level", nullptr);
  }
  return inner.release();
}

gboolean take_event(GstPad* pad, GstObject* element, GstEvent* event) {
  auto owned = adopt(event);
  if (model_of(element).has_force_idr && gst_video_event_is_force_key_unit(event)) return TRUE;
  if (event->type == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    const auto inner = adopt(open_for(element, caps));
    if (!inner) return FALSE;
    owned = adopt(gst_event_new_caps(inner.get()));
  }
  return gst_pad_event_default(pad, element, owned.release());
}

gboolean answer_query(GstPad* pad, GstObject* element, GstQuery* query) {
  const auto own = adopt(gst_pad_get_pad_template_caps(pad));
  GstCaps* asked = nullptr;
  if (query->type == GST_QUERY_CAPS) {
    gst_query_parse_caps(query, &asked);
    gst_query_set_caps_result(
        query, adopt(gst_caps_intersect(asked != nullptr ? asked : own.get(), own.get())).get());
    return TRUE;
  }
  if (query->type == GST_QUERY_ACCEPT_CAPS) {
    gst_query_parse_accept_caps(query, &asked);
    gst_query_set_accept_caps_result(query, gst_caps_is_subset(asked, own.get()));
    return TRUE;
  }
  return query->type != GST_QUERY_ALLOCATION && gst_pad_query_default(pad, element, query);
}

void force_idr(GstElement* element) {
  gst_pad_send_event(pad_of(part_of(element, "software").get(), "sink").get(),
                     gst_video_event_new_downstream_force_key_unit(
                         GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, FALSE, 0));
}

GParamSpec* spec_of(const Model& model, const Property& property) {
  const char* name = property.name.c_str();
  constexpr GParamFlags flags = G_PARAM_WRITABLE;
  switch (property.type) {
    case G_TYPE_BOOLEAN: return g_param_spec_boolean(name, name, name, FALSE, flags);
    case G_TYPE_INT: return g_param_spec_int(name, name, name, -1, property.most, 0, flags);
    case G_TYPE_UINT: return g_param_spec_uint(name, name, name, 0, property.most, 0, flags);
    default: break;
  }
  GEnumValue* values = g_new0(GEnumValue, property.nicks.size() + 1);  // The type keeps them.
  for (int i = 0; i < std::ssize(property.nicks); ++i) {
    values[i] = {i, property.nicks[i], property.nicks[i]};
  }
  const GType type = g_enum_register_static((model.element + '-' + name).c_str(), values);
  return g_param_spec_enum(name, name, name, type, 0, flags);
}

void init_class(gpointer klass, gpointer data) {
  const Model& model = *(static_cast<MockClass*>(klass)->model = static_cast<Model*>(data));
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element, "Mock", "Codec/Encoder/Video/Hardware",
                                        "Stands in for hardware", "Seamline");
  const auto add_pad = [&](const char* name, GstPadDirection direction, const std::string& caps) {
    gst_element_class_add_pad_template(
        element, gst_pad_template_new(name, direction, GST_PAD_ALWAYS,
                                      adopt(gst_caps_from_string(caps.c_str())).get()));
  };
  add_pad("sink", GST_PAD_SINK, model.sink_caps);
  add_pad("src", GST_PAD_SRC, model.source_caps);

  auto* object = G_OBJECT_CLASS(klass);
  object->set_property = [](GObject* self, guint, const GValue* value, GParamSpec* spec) {
    g_object_set_data_full(self, spec->name, gst_value_serialize(value), g_free);
  };
  guint number = 0;
  for (const Property& property : model.properties) {
    g_object_class_install_property(object, ++number, spec_of(model, property));
  }
  if (model.has_force_idr) {
    g_signal_new_class_handler("force-IDR", G_TYPE_FROM_CLASS(klass),
                               GSignalFlags(G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION),
                               G_CALLBACK(force_idr), nullptr, nullptr, nullptr, G_TYPE_NONE, 0);
  }
}

void init_instance(GTypeInstance* instance, gpointer klass) {
  const std::string& codec = static_cast<MockClass*>(klass)->model->codec;
  std::string inside = "identity";
  if (!codec.empty()) {
    inside = codec == "h264"
                 ? "videoconvert ! capsfilter name=depth ! x264enc speed-preset=superfast"
                 : "videoconvert ! capsfilter name=depth ! x265enc speed-preset=ultrafast "
                   "log-level=none";
    inside += " tune=zerolatency name=software ! capsfilter name=profile";
  }
  GstElement* parts = gst_parse_bin_from_description(inside.c_str(), TRUE, nullptr);
  gst_bin_add(GST_BIN(instance), parts);
  for (const char* name : {"sink", "src"}) {
    GstPad* pad = gst_ghost_pad_new_from_template(
        name, pad_of(parts, name).get(),
        gst_element_class_get_pad_template(GST_ELEMENT_CLASS(klass), name));
    if (GST_PAD_IS_SINK(pad)) {
      gst_pad_set_event_function(pad, take_event);
    }
    if (GST_PAD_IS_SINK(pad) || codec.empty()) gst_pad_set_query_function(pad, answer_query);
    gst_element_add_pad(GST_ELEMENT(instance), pad);
  }
}

gboolean register_mocks(GstPlugin* plugin) {
  const auto variable = [](const char* name) { return g_getenv(name) ? g_getenv(name) : ""; };
  static const std::vector<Model> models =
      models_for(variable("MOCK_ENCODERS"), variable("MOCK_DRIVER"));
  for (const Model& model : models) {
    const GTypeInfo info{.class_size = sizeof(MockClass),
                         .class_init = init_class,
                         .class_data = &model,
                         .instance_size = sizeof(GstBin),
                         .instance_init = init_instance};
    const GType type = g_type_register_static(GST_TYPE_BIN, ("Mock-" + model.element).c_str(),
                                              &info, GTypeFlags(0));
    gst_element_register(plugin, model.element.c_str(), GST_RANK_NONE, type);
  }
  return TRUE;
}

}  // namespace
}  // namespace seamline::mock

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, mockencoders, "Mock hardware encoders",
                  seamline::mock::register_mocks, "1", "MIT/X11", "Seamline", "Seamline")

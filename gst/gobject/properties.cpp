#include "gst/gobject/properties.h"

#include <algorithm>

namespace seamline::gst {
namespace {

struct Accessors {
  Getter get;
  Setter set;
  std::any copy_member;
};

GQuark accessors_key() { return g_quark_from_static_string("seamline-accessors"); }

Accessors& accessors_of(GParamSpec* spec) {
  return *static_cast<Accessors*>(g_param_spec_get_qdata(spec, accessors_key()));
}

/// The same property, for another class.
GParamSpec* copy_of(GParamSpec* spec) {
  const char* nick = g_param_spec_get_nick(spec);
  const char* blurb = g_param_spec_get_blurb(spec);
  if (G_IS_PARAM_SPEC_ENUM(spec)) {
    return g_param_spec_enum(spec->name, nick, blurb, spec->value_type,
                             G_PARAM_SPEC_ENUM(spec)->default_value, spec->flags);
  }
  if (G_IS_PARAM_SPEC_INT(spec)) {
    const GParamSpecInt* number = G_PARAM_SPEC_INT(spec);
    return g_param_spec_int(spec->name, nick, blurb, number->minimum, number->maximum,
                            number->default_value, spec->flags);
  }
  return G_IS_PARAM_SPEC_STRING(spec)
             ? g_param_spec_string(spec->name, nick, blurb, nullptr, spec->flags)
             : g_param_spec_boxed(spec->name, nick, blurb, spec->value_type, spec->flags);
}

}  // namespace

void install_property(GObjectClass* klass, GParamSpec* spec, Getter get, Setter set) {
  klass->get_property = [](GObject* object, guint /*id*/, GValue* value, GParamSpec* property) {
    accessors_of(property).get(object, value);
  };
  klass->set_property = [](GObject* object, guint /*id*/, const GValue* value,
                           GParamSpec* property) { accessors_of(property).set(object, value); };
  g_param_spec_set_qdata_full(spec, accessors_key(), new Accessors{std::move(get), std::move(set)},
                              [](gpointer data) { delete static_cast<Accessors*>(data); });
  // The number only has to be new to the class: the accessors travel with the spec.
  guint installed = 0;
  g_free(static_cast<void*>(g_object_class_list_properties(klass, &installed)));
  g_object_class_install_property(klass, installed + 1, spec);
}

std::any& member_copier_of(GParamSpec* spec) {
  static std::any none;
  return g_param_spec_get_qdata(spec, accessors_key()) != nullptr ? accessors_of(spec).copy_member
                                                                  : none;
}

void forward_property(GObjectClass* klass, GParamSpec* original, GObject* (*child_of)(GObject*)) {
  const char* name = original->name;
  install_property(
      klass, copy_of(original),
      [=](GObject* object, GValue* value) { g_object_get_property(child_of(object), name, value); },
      [=](GObject* object, const GValue* value) {
        g_object_set_property(child_of(object), name, value);
      });
}

GParamFlags writable_flags(Mutable when) {
  return GParamFlags(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | static_cast<unsigned>(when));
}

GType register_enum(const char* name, const std::vector<GEnumValue>& values) {
  if (const GType known = g_type_from_name(name)) return known;
  // GLib keeps the zero-terminated table for the life of the process.
  auto* table = g_new0(GEnumValue, values.size() + 1);
  std::ranges::copy(values, table);
  const GType type = g_enum_register_static(name, table);
  gst_type_mark_as_plugin_api(type, GstPluginAPIFlags(0));
  return type;
}

}  // namespace seamline::gst

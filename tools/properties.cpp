#include "tools/properties.h"

#include <cmath>
#include <span>

#include "core/runtime/arguments.h"
#include "gst/gobject/owned.h"

namespace seamline::commands {
namespace {

std::string values_taken_by(const GParamSpec* spec, const std::string& factory) {
  if (!G_IS_PARAM_SPEC_ENUM(spec)) return "`gst-inspect-1.0 " + factory + "` says what it takes";
  const GEnumClass* choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
  std::string list;
  for (const GEnumValue& choice : std::span(choices->values, choices->n_values)) {
    list.append(list.empty() ? "it takes " : ", ").append(choice.value_nick);
  }
  return list;
}

}  // namespace

void assign_property(GstElement* element, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) refuse("--set takes NAME=VALUE, not '" + assignment + "'");
  const std::string name = assignment.substr(0, equals);
  const std::string text = assignment.substr(equals + 1);
  const std::string factory = GST_OBJECT_NAME(gst_element_get_factory(element));

  GObject* owner = G_OBJECT(element);
  GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name.c_str());
  if (name.find("::") != std::string::npos) {
    spec = nullptr;
    if (GST_IS_CHILD_PROXY(element) &&
        gst_child_proxy_lookup(GST_CHILD_PROXY(element), name.c_str(), &owner, &spec)) {
      g_object_unref(owner);  // The element keeps it.
    }
  }
  if (spec == nullptr || (spec->flags & G_PARAM_WRITABLE) == 0 ||
      spec->owner_type == GST_TYPE_OBJECT) {
    refuse(factory + " has no property '" + name + "' to set");
  }

  GValue value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  const bool valid = gst_value_deserialize(&value, text.c_str()) &&
                     !(G_VALUE_HOLDS_DOUBLE(&value) && std::isnan(g_value_get_double(&value))) &&
                     !g_param_value_validate(spec, &value);
  if (valid) g_object_set_property(owner, spec->name, &value);
  g_value_unset(&value);
  if (!valid) refuse(name + " cannot be '" + text + "': " + values_taken_by(spec, factory));
}

std::string property_text(GstObject* object, const char* name) {
  GValue value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(object), name, &value);
  std::string text = gst::take_string(gst_value_serialize(&value));
  g_value_unset(&value);
  return text;
}

}  // namespace seamline::commands

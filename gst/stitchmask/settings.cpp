#include "gst/stitchmask/settings.h"

#include <span>

namespace seamline::gst {

Owned<GstStructure> stitch_properties_of(GstElement* element) {
  auto values = adopt(gst_structure_new_empty("properties"));
  guint count = 0;
  GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  for (const GParamSpec* spec : std::span(all, count)) {
    if (spec->owner_type != G_OBJECT_TYPE(element) || (spec->flags & G_PARAM_WRITABLE) == 0 ||
        spec->value_type == G_TYPE_STRING) {
      continue;
    }
    GValue value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(element), spec->name, &value);
    if (G_VALUE_HOLDS_ENUM(&value)) {
      gst_structure_set(values.get(), spec->name, G_TYPE_STRING,
                        take_string(gst_value_serialize(&value)).c_str(), nullptr);
    } else {
      gst_structure_set_value(values.get(), spec->name, &value);
    }
    g_value_unset(&value);
  }
  g_free(static_cast<void*>(all));
  return values;
}

void note_choices(GstElement* element, const StitchSettings& in_force, GstStructure* properties) {
  const auto note = [&](const char* name, auto choice) {
    const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), name);
    const GEnumValue* value =
        g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, static_cast<int>(choice));
    gst_structure_set(properties, name, G_TYPE_STRING, value->value_nick, nullptr);
  };
  note("blend", in_force.blend);
  note("exposure", in_force.exposure);
  note("seam", in_force.seam);
  note("parallax", in_force.parallax);
  note("interpolation", in_force.interpolation);
  note("view", in_force.view);
  gst_structure_set(properties, "blend-width", G_TYPE_DOUBLE, in_force.blend_width, "bands",
                    G_TYPE_INT, in_force.bands, nullptr);
}

}  // namespace seamline::gst

#include "tools/serve/settings.h"

#include <span>

#include "core/runtime/arguments.h"
#include "core/stitch/view/panorama_model.h"

namespace seamline::serve {
namespace {

std::span<const GEnumValue> choices_of(GParamSpec* setting) {
  const GEnumClass* choices = G_PARAM_SPEC_ENUM(setting)->enum_class;
  return {choices->values, choices->n_values};
}

/// None of these types owns memory, so the result needs no g_value_unset().
GValue value_for(GParamSpec* setting, const Json& given) {
  const std::string name = setting->name;
  GValue value = G_VALUE_INIT;
  g_value_init(&value, setting->value_type);
  if (G_IS_PARAM_SPEC_BOOLEAN(setting)) {
    g_value_set_boolean(&value, as_flag(name, given));
  } else if (G_IS_PARAM_SPEC_DOUBLE(setting)) {
    const GParamSpecDouble* range = G_PARAM_SPEC_DOUBLE(setting);
    g_value_set_double(&value, as_number(name, given, range->minimum, range->maximum));
  } else if (G_IS_PARAM_SPEC_INT(setting)) {
    const GParamSpecInt* range = G_PARAM_SPEC_INT(setting);
    g_value_set_int(&value,
                    static_cast<int>(as_integer(name, given, range->minimum, range->maximum)));
  } else if (G_IS_PARAM_SPEC_UINT(setting)) {
    const GParamSpecUInt* range = G_PARAM_SPEC_UINT(setting);
    g_value_set_uint(&value, as_integer(name, given, range->minimum, range->maximum));
  } else if (G_IS_PARAM_SPEC_UINT64(setting)) {
    const GParamSpecUInt64* range = G_PARAM_SPEC_UINT64(setting);
    g_value_set_uint64(&value, as_integer(name, given, static_cast<double>(range->minimum),
                                          static_cast<double>(range->maximum)));
  } else {
    std::string list;
    for (const GEnumValue& choice : choices_of(setting)) {
      list.append(list.empty() ? "" : ", ").append(choice.value_nick);
      if (given != choice.value_nick) continue;
      g_value_set_enum(&value, choice.value);
      return value;
    }
    refuse(name + " must be one of " + list);
  }
  return value;
}

}  // namespace

std::vector<GParamSpec*> settings_in(GstObject* object) {
  guint count = 0;
  GParamSpec** all = g_object_class_list_properties(G_OBJECT_GET_CLASS(object), &count);
  std::vector<GParamSpec*> settings(all, all + count);
  g_free(static_cast<gpointer>(all));
  std::erase_if(settings, [&](GParamSpec* spec) {
    return spec->owner_type != G_OBJECT_TYPE(object) || (spec->flags & G_PARAM_WRITABLE) == 0 ||
           !(G_IS_PARAM_SPEC_BOOLEAN(spec) || G_IS_PARAM_SPEC_DOUBLE(spec) ||
             G_IS_PARAM_SPEC_INT(spec) || G_IS_PARAM_SPEC_UINT(spec) ||
             G_IS_PARAM_SPEC_UINT64(spec) || G_IS_PARAM_SPEC_ENUM(spec));
  });
  return settings;
}

GParamSpec* find_setting(GstObject* object, std::string_view name) {
  for (GParamSpec* setting : settings_in(object)) {
    if (name == setting->name) return setting;
  }
  return nullptr;
}

Json settings_of(GstObject* object) {
  Json settings = Json::object();
  for (GParamSpec* setting : settings_in(object)) {
    GValue value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(object), setting->name, &value);
    Json& field = settings[setting->name];
    if (G_IS_PARAM_SPEC_ENUM(setting)) {
      field = g_enum_get_value(G_PARAM_SPEC_ENUM(setting)->enum_class, g_value_get_enum(&value))
                  ->value_nick;
    } else if (G_IS_PARAM_SPEC_BOOLEAN(setting)) {
      field = g_value_get_boolean(&value) != FALSE;
    } else {
      GValue number = G_VALUE_INIT;
      g_value_transform(&value, g_value_init(&number, G_TYPE_DOUBLE));
      field = g_value_get_double(&number);
    }
  }
  return settings;
}

void check_setting(GParamSpec* setting, const Json& value) { value_for(setting, value); }

void apply_settings(GstObject* object, const Json& settings) {
  std::vector<const char*> names;
  std::vector<GValue> values;
  for (const auto& field : settings.items()) {
    GParamSpec* setting = find_setting(object, field.key());
    names.push_back(setting->name);
    values.push_back(value_for(setting, field.value()));
  }
  g_object_setv(G_OBJECT(object), names.size(), names.data(), values.data());
}

Json changed_view(GstObject* view, const Json& changes, const Rig& rig) {
  Json settings = settings_of(view);
  for (const auto& field : changes.items()) {
    GParamSpec* setting = find_setting(view, field.key());
    if (setting == nullptr) refuse("A view has no such setting" + mention(field.key()));
    check_setting(setting, field.value());
    settings[field.key()] = field.value();
  }
  if (settings["view"] == "mask") refuse("view cannot be mask, which no encoder takes");
  framed_output(rig, framing_of(settings));
  return settings;
}

Framing framing_of(const Json& view_settings) {
  const Json& crop = view_settings["crop"];
  return {view_settings["projection"],
          crop == "auto"  ? Cropping::automatic
          : crop == "rig" ? Cropping::rig
                          : Cropping::none,
          changed_look({}, view_settings), view_settings["span"]};
}

Json json_of(const Look& look) {
  return {{"yaw", look.yaw}, {"pitch", look.pitch}, {"roll", look.roll}, {"fov", look.fov}};
}

Look changed_look(Look look, const Json& angles) {
  for (const auto& [name, angle] :
       {std::pair("yaw", &look.yaw), {"pitch", &look.pitch}, {"roll", &look.roll}}) {
    if (angles.contains(name)) *angle = as_number(name, angles[name], -G_MAXDOUBLE, G_MAXDOUBLE);
  }
  if (angles.contains("fov")) look.fov = as_number("fov", angles["fov"], 0, 360);
  return look;
}

}  // namespace seamline::serve

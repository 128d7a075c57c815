// The property `uris` of stitchsrc, as strings.
#pragma once

#include <gst/gst.h>

#include <string>
#include <vector>

namespace seamline::gst {

/// Each converts between strings and the GstValueArray of the property `uris`.
inline std::vector<std::string> read_uris(const GValue* array) {
  std::vector<std::string> strings;
  for (guint i = 0; i < gst_value_array_get_size(array); ++i) {
    const GValue* item = gst_value_array_get_value(array, i);
    const char* text = G_VALUE_HOLDS_STRING(item) ? g_value_get_string(item) : nullptr;
    strings.emplace_back(text != nullptr ? text : "");
  }
  return strings;
}

inline void write_uris(GValue* array, const std::vector<std::string>& strings) {
  for (const std::string& text : strings) {
    GValue item = G_VALUE_INIT;
    g_value_set_string(g_value_init(&item, G_TYPE_STRING), text.c_str());
    gst_value_array_append_and_take_value(array, &item);
  }
}

inline void set_uris(GstElement* stitchsrc, const std::vector<std::string>& uris) {
  GValue array = G_VALUE_INIT;
  write_uris(g_value_init(&array, GST_TYPE_ARRAY), uris);
  g_object_set_property(G_OBJECT(stitchsrc), "uris", &array);
  g_value_unset(&array);
}

}  // namespace seamline::gst

// Numbers as a GstValueArray: <1, 2, 3>.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <vector>

namespace seamline::gst {

inline void set_number(GValue* unset, int number) {
  g_value_set_int(g_value_init(unset, G_TYPE_INT), number);
}
inline void set_number(GValue* unset, unsigned number) {
  g_value_set_uint(g_value_init(unset, G_TYPE_UINT), number);
}
inline void set_number(GValue* unset, double number) {
  g_value_set_double(g_value_init(unset, G_TYPE_DOUBLE), number);
}

/// Appends each item, or a member of it.
template <class Items, class Member = std::identity>
void append_numbers(GValue* array, const Items& items, Member member = {}) {
  for (const auto& item : items) {
    GValue value = G_VALUE_INIT;
    set_number(&value, std::invoke(member, item));
    gst_value_array_append_and_take_value(array, &value);
  }
}

template <class Items, class Member = std::identity>
void set_array(GstStructure* structure, const char* field, const Items& items, Member member = {}) {
  GValue array = G_VALUE_INIT;
  append_numbers(g_value_init(&array, GST_TYPE_ARRAY), items, member);
  gst_structure_take_value(structure, field, &array);
}

inline std::vector<int> integers_in(const GValue* array) {
  std::vector<int> numbers(gst_value_array_get_size(array));
  for (unsigned i = 0; i < numbers.size(); ++i) {
    numbers[i] = g_value_get_int(gst_value_array_get_value(array, i));
  }
  return numbers;
}

}  // namespace seamline::gst

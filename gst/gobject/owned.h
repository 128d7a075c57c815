// RAII for GLib's and GStreamer's reference-counted types.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

namespace seamline::gst {

struct Unref {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(gchar* text) const { g_free(text); }
  /// Every other type is a GstObject.
  template <class Object>
  void operator()(Object* object) const {
    gst_object_unref(object);
  }
};

/// Holds one reference.
template <class T>
using Owned = std::unique_ptr<T, Unref>;

/// Takes over a reference that a function returned.
template <class T>
Owned<T> adopt(T* pointer) {
  return Owned<T>(pointer);
}

/// Takes over a string that a function returned.
inline std::string take_string(gchar* text) {
  const Owned<gchar> owner(text);
  return text != nullptr ? text : "";
}

}  // namespace seamline::gst

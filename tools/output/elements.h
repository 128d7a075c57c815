// Building a bin, and watching its pads.
#pragma once

#include <gst/gst.h>

#include <atomic>
#include <string>

#include "gst/gobject/owned.h"

namespace seamline::output {

/// Adds what a description makes, as one element. It must hold no text of the user's.
GstElement* add_described(GstBin* bin, const std::string& description);

/// Calls a member function, which takes the probe's info and returns its verdict.
template <auto member, class Owner>
void add_probe(GstPad* pad, int types, Owner* owner) {
  gst_pad_add_probe(
      pad, GstPadProbeType(types),
      [](GstPad*, GstPadProbeInfo* info, gpointer self) {
        return (static_cast<Owner*>(self)->*member)(info);
      },
      owner, nullptr);
}

inline bool is_event(const GstPadProbeInfo* info, GstEventType type) {
  return GST_IS_EVENT(info->data) && GST_EVENT_TYPE(info->data) == type;
}

/// Holds buffers back at a pad, until it is opened.
class Gate {
 public:
  void close(GstPad* pad);
  /// On any thread, and as often as it may be.
  void open();

 private:
  GstPad* pad_ = nullptr;
  std::atomic<gulong> probe_ = 0;
};

}  // namespace seamline::output

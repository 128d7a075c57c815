// Elements, probes and signals, in the terms of C++.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string>
#include <string_view>

#include "gst/gobject/owned.h"

namespace seamline::gst {

/// Throws if GStreamer has no such element.
Owned<GstElement> make_element(const char* factory, const char* name = nullptr);
/// The same, added to the bin, which owns it.
GstElement* add_element(GstBin* bin, const char* factory, const char* name = nullptr);
/// Stops an element and takes it out of its bin.
void discard(GstElement* element);
/// Gives an element's messages to the handler, on the posting thread, instead of to its bin.
void divert_messages(GstElement* element, std::function<void(GstMessage*)> handler);
/// The same for an element in a bin, but a message goes on its usual way if `take` returns false.
void intercept_messages(GstElement* element, std::function<bool(GstMessage*)> take);

/// Empty for an element that no factory made.
std::string_view factory_name(GstElement* element);
bool is_of_class(GstElementFactory* factory, std::string_view word);
/// Not a new reference: the element keeps its pads.
GstPad* static_pad(GstElement* element, const char* name);
/// Sets a property from its text form, if the element has it.
void set_if_present(GstElement* element, const char* property, const std::string& value);

using Probe = std::function<GstPadProbeReturn(GstPad*, GstPadProbeInfo*)>;
gulong add_probe(GstPad* pad, int types, Probe probe);
/// Puts another event in the place of the probed one.
void replace_event(GstPadProbeInfo* info, GstEvent* event);
/// The probed buffer, which may then be changed.
GstBuffer* writable_buffer(GstPadProbeInfo* info);
/// Has `edit` change the pad's caps, now and as they pass. It may get the same caps twice.
void edit_caps(GstPad* pad, std::function<void(GstStructure*)> edit);
/// Calls the handler for each source pad that the element has, and for each that it adds.
void for_source_pads(GstElement* element, std::function<void(GstPad*)> handler);
/// Calls the handler for each element that a bin adds, at any depth.
void for_new_children(GstElement* bin, std::function<void(GstElement*)> handler);

/// What a seek event says.
struct Seek {
  explicit Seek(GstEvent* event);
  /// Whether it flushes, and plays forwards from a time that it gives.
  [[nodiscard]] bool is_plain() const;
  /// A new event, which has a number of its own.
  [[nodiscard]] GstEvent* event() const { return moved_by(0); }
  /// The same for another time. No position may come before 0 by it.
  [[nodiscard]] GstEvent* moved_by(std::int64_t shift) const;

  double rate = 1;
  GstFormat format = GST_FORMAT_UNDEFINED;
  GstSeekFlags flags = GST_SEEK_FLAG_NONE;
  GstSeekType start_type = GST_SEEK_TYPE_NONE;
  GstSeekType stop_type = GST_SEEK_TYPE_NONE;
  gint64 start = 0;
  gint64 stop = 0;
};

/// Null for another type of event.
GstCaps* caps_in(GstEvent* event);
/// Null for another type of event, and for a segment that is not in time.
const GstSegment* time_segment_in(GstEvent* event);
/// The caps in force at the pad, or else those that it may have.
Owned<GstCaps> caps_at(GstPad* pad);
/// The segment in force at the pad. Its format is undefined unless it is in time.
GstSegment time_segment_at(GstPad* pad);
/// Such as "video/x-h264". Empty for caps that name none.
std::string_view media_type(const GstCaps* caps);

/// The plugin's debug category, which the commands share.
GstDebugCategory* input_log();

}  // namespace seamline::gst

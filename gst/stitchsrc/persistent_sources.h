// The part of a live stitchsrc that outlasts its cameras' connections.
#pragma once

#include <gst/gst.h>

#include <vector>

#include "gst/gobject/owned.h"

namespace seamline::gst {

/// Children of a bin: the appsrcs that ReconnectingSources fill, and what keeps the sound going.
class PersistentSources {
 public:
  struct Sound {
    GstElement* source;  ///< An appsrc.
    Owned<GstPad> output;
  };

  explicit PersistentSources(GstBin* bin) : bin_(bin) {}

  /// A live appsrc that drops its oldest buffer when it is full.
  GstElement* add_source(GstClockTime latency);
  /// Mixed with silence, the sound goes on while the camera is away, and a muxer never waits for
  /// it. `allowed` is what the next element takes.
  Sound add_sound(GstClockTime latency, GstCaps* allowed);

  /// Sends the event from every source. False if one refuses it.
  bool send_downstream(GstEvent* event) const;

  /// Takes them all out of the bin.
  void clear();

 private:
  GstElement* add(const char* factory);

  GstBin* bin_;
  std::vector<GstElement*> children_;
};

}  // namespace seamline::gst

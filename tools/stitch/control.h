#pragma once

#include <gst/gst.h>

#include <functional>

namespace seamline::stitch {

/// Has a controllable double follow a function of stream time, which is called on the stream's
/// thread.
void control_property(GstObject* object, const char* name,
                      std::function<double(GstClockTime)> value_at);

}  // namespace seamline::stitch

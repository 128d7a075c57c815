// What every element with one input and one output needs from GstBaseTransform.
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "gst/memory/accelerator.h"

namespace seamline::gst {

/// A GstBaseTransform that has an Accelerator: it opens and closes it, shares its context,
/// negotiates pools, and keeps what the caps say. A subclass chains up in whatever it overrides.
struct AcceleratedTransform {
  GstBaseTransform parent;
  Accelerator* accelerator;
  GstVideoInfo in_info;
  GstVideoInfo out_info;
  bool refused_caps;  ///< The last caps were past a limit, and the error has been posted.
};

struct AcceleratedTransformClass {
  GstBaseTransformClass parent;
};

GType accelerated_transform_get_type();

inline AcceleratedTransform& accelerated(GstBaseTransform* element) {
  return *reinterpret_cast<AcceleratedTransform*>(element);
}

/// Call from class_init: adds `sink` and `src`.
void add_transform_pads(GstElementClass* klass, GstCaps* caps);

}  // namespace seamline::gst

// What the pipelines of both passes have in common.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "seamline/rig.h"
#include "tools/stitch/stitch.h"

namespace seamline::stitch {

struct StopAndUnref {
  void operator()(GstElement* pipeline) const {
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
  }
};

using Pipeline = std::unique_ptr<GstElement, StopAndUnref>;

Pipeline make_pipeline();

/// Adds the cameras, and returns their stitchmask.
GstElement* add_source(GstBin* pipeline, const Options& options);

/// Seconds that the panorama will last, or 0 if that is not known.
double expected_seconds(GstElement* stitch, const Rig& rig, const Options& options);

}  // namespace seamline::stitch

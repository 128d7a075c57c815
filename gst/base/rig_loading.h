#pragma once

#include <gst/gst.h>

#include <string>

#include "seamline/rig.h"

namespace seamline::gst {

/// The rig of an element's `rig-data`, or else of its `rig`. Posts the rig's warnings, and throws
/// if there is none or it is broken.
Rig load_rig(GstElement* element, const std::string& path, const std::string& data = {});

}  // namespace seamline::gst

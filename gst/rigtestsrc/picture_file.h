#pragma once

#include <string>

#include "seamline/plane.h"

namespace seamline::gst {

/// The first frame of any file that GStreamer can decode, as RGBA in host memory.
OwnedPlane read_picture(const std::string& path);

}  // namespace seamline::gst

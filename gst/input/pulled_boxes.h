// The boxes of an MP4, as a probe sees them on their way to the demuxer.
#pragma once

#include <gst/gst.h>

#include <string>
#include <string_view>
#include <vector>

namespace seamline::gst {

/// The box that a demuxer has pulled, if it is of this type. Otherwise empty.
std::string pulled_box(GstPadProbeInfo* info, const char* type);

/// Every place of a box's type.
std::vector<std::size_t> boxes_in(std::string_view bytes, std::string_view type);

}  // namespace seamline::gst

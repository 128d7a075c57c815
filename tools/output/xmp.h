#pragma once

#include <gst/video/video.h>

#include <string>

namespace seamline::output {

inline constexpr const char* rdf_namespace =
    R"(xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#")";

/// An rdf:Description with the timecode, where Adobe's programs look for it.
std::string timecode_xmp(const GstVideoTimeCode& code);

/// A whole packet, or nothing if there is no rdf:Description.
std::string xmp_packet(const std::string& descriptions);

}  // namespace seamline::output

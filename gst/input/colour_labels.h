// Finds a video's colorimetry, of which the container, the bitstream and the decoder each know
// part.
#pragma once

#include <gst/video/video.h>

#include <string>

namespace seamline::gst {

/// Colorimetries with a range alone.
inline constexpr const char* full_range = "1:0:0:0";
inline constexpr const char* limited_range = "2:0:0:0";

/// Gives the colorimetry in a demuxer's caps another name: parsers and decoders report the
/// bitstream's own only if they are told none.
void set_container_colorimetry_aside(GstStructure* format);
/// Moves what a parser found aside too, so that the decoder reports what it finds itself.
void set_parser_colorimetry_aside(GstStructure* format);
bool has_parser_colorimetry(const GstCaps* packets);
/// Whether the parser or the container says that the components are green, blue and red.
bool is_coded_as_rgb(const GstCaps* packets);
void remove_colorimetry_set_aside(GstStructure* format);

/// The range in the sequence header in an AV1 temporal unit. Empty if
/// there is none.
std::string range_of_av1(GstBuffer* packet);

/// With no part unknown. `packets` are the caps that the decoder took.
GstVideoColorimetry complete_colorimetry(const GstCaps* packets, const GstCaps* frames);

}  // namespace seamline::gst

// Finds a video's colorimetry, of which the container, the bitstream and the decoder each know
// part.
#pragma once

#include <gst/video/video.h>

namespace seamline::gst {

/// Gives the colorimetry in a demuxer's caps another name: parsers and decoders report the
/// bitstream's own only if they are told none.
void set_container_colorimetry_aside(GstStructure* format);
/// Moves what a parser found aside too, so that the decoder reports what it finds itself.
void set_parser_colorimetry_aside(GstStructure* format);
bool has_parser_colorimetry(const GstCaps* packets);
void remove_colorimetry_set_aside(GstStructure* format);

/// With no part unknown. `packets` are the caps that the decoder took.
GstVideoColorimetry complete_colorimetry(const GstCaps* packets, const GstCaps* frames);

}  // namespace seamline::gst

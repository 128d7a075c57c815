// The metadata that makes players show an equirectangular sphere as 360. GStreamer writes none.
#pragma once

#include <cstddef>
#include <string>

#include "seamline/stitcher.h"

namespace seamline::output {

// Each changes a header on its way from GStreamer to the file, or throws and leaves it as it is. A
// video's header keeps its size, so that no frame moves and the muxer's indexes stay true.

/// Bytes that the `udta` of an MP4 movie must have, to give way to the metadata.
inline constexpr std::size_t mp4_sphere_room = 1200;

/// Spherical Video V2 and V1, in a `moov`.
void mark_mp4_as_sphere(std::string& header, Size size);

/// The version in the EBML header, or the track's Projection in the start of the Segment.
void mark_matroska_as_sphere(std::string& header, Size size);

/// Photo Sphere XMP, in a whole picture.
void mark_jpeg_as_sphere(std::string& picture, Size size);

}  // namespace seamline::output

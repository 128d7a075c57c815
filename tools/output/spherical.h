// The metadata that makes players show an equirectangular panorama as 360. GStreamer writes none.
#pragma once

#include <optional>
#include <string>

#include "core/stitch/view/panorama_model.h"

namespace seamline::output {

// Each changes a header on its way from GStreamer to the file, or throws and leaves it as it is.
// The header keeps its size, so that no frame moves and the muxer's indexes stay true.

/// Spherical Video V2 and V1, in a `moov` that has a `free` box for them.
void mark_mp4_as_sphere(std::string& header, const SphereArea& area);

/// The version in the EBML header, or the track's Projection in the start of the Segment. It takes
/// the place of the track's name, which must be as long as this for less than a whole sphere.
void mark_matroska_as_sphere(std::string& header, const SphereArea& area);
inline constexpr const char* matroska_sphere_room = "equirectangular_panorama";

/// The properties of Photo Sphere XMP, as an rdf:Description.
std::string photo_sphere_xmp(const SphereArea& area);

}  // namespace seamline::output

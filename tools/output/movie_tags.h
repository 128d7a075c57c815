#pragma once

#include <string>

#include "tools/tags/capture.h"

namespace seamline::output {

/// Bytes that the `udta` of an MP4 movie must have, to give way to tags and 360 metadata.
inline constexpr std::size_t mp4_tag_room = 2048;

/// Puts the capture's date, camera and place into a `moov`, and an XMP packet if there is one. The
/// header keeps its size, and the room that is left becomes a `free` box.
void tag_mp4(std::string& header, const tags::Capture& capture, const std::string& xmp);

}  // namespace seamline::output

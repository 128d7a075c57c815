#pragma once

#include <string>

#include "seamline/stitcher.h"
#include "tools/tags/capture.h"

namespace seamline::output {

/// Puts EXIF into a whole JPEG, PNG or TIFF picture, and an XMP packet if there is one. Throws and
/// leaves the picture as it is if they do not fit.
void tag_picture(std::string& picture, Size size, const tags::Capture& capture,
                 const std::string& xmp);

}  // namespace seamline::output

// A capture, from and to EXIF.
#pragma once

#include "tools/tags/capture.h"

namespace seamline::tags {

Capture capture_in_exif(TiffTags tags);

/// For an upright picture in sRGB.
TiffTags exif_of(const Capture& capture);

/// The fields that a JPEG picture must have, and that others must not.
void add_jpeg_fields(TiffTags& tags, int width, int height);

}  // namespace seamline::tags

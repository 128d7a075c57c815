#pragma once

#include <gst/gst.h>

namespace seamline::gst {

/// Sends an image-orientation tag before each whole TIFF, PNG or WebP picture with an EXIF
/// orientation, as jpegparse does for JPEG. The picture is then decoded as it is stored.
void tag_orientation_of_pictures(GstPad* pictures);

}  // namespace seamline::gst

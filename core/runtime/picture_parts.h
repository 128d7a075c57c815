// Where picture files keep what is not pixels.
#pragma once

#include "core/runtime/container_parts.h"
#include "core/runtime/tiff_directory.h"

namespace seamline {

bool is_tiff(std::istream& file);

/// A JPEG's segments up to its pixels, whose type is their marker's byte, or a PNG's or WebP's
/// chunks. Any other file has none.
std::vector<Part> read_picture_parts(std::istream& file);

inline constexpr std::string_view jpeg_app1 = "\xE1";

/// Of a JPEG, PNG, TIFF or WebP picture.
std::optional<TiffTags> read_exif(std::istream& file);

}  // namespace seamline

#pragma once

#include "tools/tags/capture.h"

namespace seamline::tags {

/// Seconds from the start of 1904, where QuickTime's dates begin, to Unix time 0.
inline constexpr std::int64_t quicktime_epoch = 2'082'844'800;

/// From the header of an MP4, QuickTime or Matroska file. Any other file gives nothing.
Capture capture_in_movie(std::istream& file, std::uint64_t size);

}  // namespace seamline::tags

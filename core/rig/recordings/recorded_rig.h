// Rigs that come out of a recording: an Insta360 camera's calibration, or a panorama's 360
// metadata.
#pragma once

#include <filesystem>
#include <istream>
#include <optional>

#include "core/rig/recordings/media_header.h"

namespace seamline::recordings {

/// Nothing unless it is a video or a picture of a known kind. A pipe is left unread.
std::optional<MediaHeader> header_of(const std::filesystem::path& path);

/// Nothing if it holds no rig. Throws if it holds one that cannot be used. Of a pair of files, one
/// for each lens, either may be named. Messages start with the file's name.
std::optional<Rig> rig_in(const std::filesystem::path& path);

/// The same for one file alone, with no name in its messages. If it `is_insv`, bytes after the
/// movie are what is left of a trailer.
std::optional<Rig> rig_in(std::istream& file, bool is_insv);

}  // namespace seamline::recordings

// The rig of an Insta360 recording: the factory's calibration, moved onto the frames that it holds.
#pragma once

#include <istream>
#include <optional>

#include "core/rig/recordings/media_header.h"

namespace seamline::recordings {

/// Nothing if the file has no trailer, or no calibration in it. Throws if that cannot be used.
std::optional<Rig> read_insta360(std::istream& file, const MediaHeader& header);

/// Such as "Insta360 X4". Empty if the file has no trailer, or a damaged one.
std::string insta360_model(std::istream& file);

/// Throws the error for a damaged trailer, which says how to go on.
[[noreturn]] void refuse_trailer(const std::string& reason);

}  // namespace seamline::recordings

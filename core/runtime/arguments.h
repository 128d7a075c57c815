// Checks that the public functions share.
#pragma once

#include <string>
#include <string_view>

#include "seamline/error.h"
#include "seamline/frame.h"

namespace seamline {

[[noreturn]] void refuse(const std::string& message);

/// "1920x1080".
std::string size_text(int width, int height);

/// Refuses a negative size and one past max_frame_side. `name` starts the message: "The source".
void check_size(int width, int height, std::string_view name);

/// Also refuses a stride shorter than a row, and missing data unless the plane is empty.
void check_plane(const ConstPlane& plane, std::string_view name);

/// Refuses elements of more than 32 bytes, which are four channels of doubles.
void check_element_size(const ConstPlane& plane, std::string_view name);

/// Refuses a source that shares a byte with the destination. Both have passed check_plane().
void check_apart(const ConstPlane& source, const ConstPlane& destination, std::string_view name);

/// The same, but lets work be done in place.
void check_same_or_apart(const ConstPlane& source, const ConstPlane& destination,
                         std::string_view name);

/// Also refuses planes that are not those of the frame's format.
void check_frame(const ConstFrame& frame, std::string_view name);

}  // namespace seamline

#pragma once

#include <filesystem>

namespace seamline::gst {

/// Throws for a picture format that GStreamer would read only in part, or refuse without a reason.
void refuse_unplayable_picture(const std::filesystem::path& file);

}  // namespace seamline::gst

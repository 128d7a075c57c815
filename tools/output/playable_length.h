// Where to cut a video whose writing has failed, so that it ends with a whole frame.
#pragma once

#include <cstdint>
#include <filesystem>

#include "tools/output/containers.h"

namespace seamline::output {

/// Of the file's first `size` bytes, those that play. 0 if they hold no frame that would.
std::uint64_t playable_length(const std::filesystem::path& path, std::uint64_t size, Layout layout);

}  // namespace seamline::output

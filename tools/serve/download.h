#pragma once

#include <filesystem>

#include "tools/serve/request.h"

namespace seamline::serve {

/// Sends the file as long as it is now, or the range that is asked for, a piece at a time. It
/// follows no link.
void send_file(const Request& request, const std::filesystem::path& file);

}  // namespace seamline::serve

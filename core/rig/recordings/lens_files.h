// Insta360's pairs of files, one for each lens.
#pragma once

#include <filesystem>
#include <optional>

namespace seamline {

/// The other lens's file, if this is one of Insta360's and that lies beside it.
std::optional<std::filesystem::path> other_lens_of(const std::filesystem::path& file);
bool is_second_lens(const std::filesystem::path& file);

}  // namespace seamline

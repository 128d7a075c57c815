#include "core/rig/recordings/lens_files.h"

#include <regex>

namespace seamline {

std::optional<std::filesystem::path> other_lens_of(const std::filesystem::path& file) {
  // Its second group is 0 or 1, by the lens.
  static const std::regex pattern(R"(((?:PRO_)?VID_\d{8}_\d{6}_)([01])(0_\d+\.\w+))",
                                  std::regex::icase);
  const std::string name = file.filename();
  std::smatch parts;
  if (!std::regex_match(name, parts, pattern)) return std::nullopt;
  const auto other =
      file.parent_path() / (parts.str(1) + (parts[2] == "0" ? "1" : "0") + parts.str(3));
  std::error_code unknown;
  return exists(other, unknown) ? std::optional(other) : std::nullopt;
}

bool is_second_lens(const std::filesystem::path& file) {
  const auto other = other_lens_of(file);
  return other && *other < file;
}

}  // namespace seamline

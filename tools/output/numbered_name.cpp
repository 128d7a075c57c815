#include "tools/output/numbered_name.h"

#include <glib.h>

#include <charconv>

#include "core/runtime/arguments.h"

namespace seamline::output {

std::optional<NumberedName> NumberedName::of(const std::string& file) {
  std::optional<NumberedName> name;
  for (std::size_t at = file.rfind('/') + 1; (at = file.find('%', at)) != std::string::npos; ++at) {
    const char* rest = file.c_str() + at + 1;
    const bool padded = rest[0] == '0' && g_ascii_isdigit(rest[1]);
    const char* letter = rest + (padded ? 2 : 0);
    if (letter[0] != 'd' || g_ascii_isalpha(letter[1])) continue;
    if (name) refuse(file + " has more than one place for the frame's number");
    name.emplace().before_ = file.substr(0, at);
    name->after_ = letter + 1;
    name->digits_ = padded ? rest[1] - '0' : 0;
  }
  return name;
}

std::string NumberedName::with(std::uint64_t number) const {
  const std::string text = std::to_string(number);
  return before_ + std::string(digits_ - std::min(digits_, text.size()), '0') + text + after_;
}

std::map<std::uint64_t, std::filesystem::path> NumberedName::existing() const {
  const std::string folder = before_.substr(0, before_.rfind('/') + 1);
  std::map<std::uint64_t, std::filesystem::path> files;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder + '.', missing)) {
    const std::string file = folder + entry.path().filename().string();
    if (!file.starts_with(before_)) continue;
    std::uint64_t number = 0;
    std::from_chars(file.data() + before_.size(), file.data() + file.size(), number);
    if (file == with(number)) files[number] = file;
  }
  return files;
}

}  // namespace seamline::output

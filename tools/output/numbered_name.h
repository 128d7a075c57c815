#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace seamline::output {

/// A name such as f%04d.tif, which stands for a file for each frame.
class NumberedName {
 public:
  /// Nothing unless the file's own name has %d, or %01d to %09d, with no letter after it. Throws if
  /// it has two.
  static std::optional<NumberedName> of(const std::string& file);

  [[nodiscard]] std::string with(std::uint64_t number) const;
  /// The files of this name that are there now.
  [[nodiscard]] std::map<std::uint64_t, std::filesystem::path> existing() const;

 private:
  std::string before_;
  std::string after_;
  std::size_t digits_ = 0;
};

}  // namespace seamline::output

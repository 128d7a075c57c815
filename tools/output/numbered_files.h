#pragma once

#include <string_view>

#include "tools/output/numbered_name.h"

namespace seamline::output {

/// A file for each frame, from number 1. Each replaces the file of its name once it is whole. Live
/// ones replace none, and go on after the highest number that is there.
class NumberedFiles {
 public:
  /// Throws if it is plain already that they cannot be written.
  NumberedFiles(NumberedName name, bool live);

  /// Only before the first file.
  void make_live();
  void add(std::string_view picture);

  /// "f0001.tif to f0250.tif". Empty before the first.
  [[nodiscard]] std::string names() const;
  /// A warning, if an editor would take older files for the next frames.
  [[nodiscard]] std::optional<std::string> leftovers() const;

 private:
  NumberedName name_;
  std::uint64_t first_ = 1;
  std::uint64_t count_ = 0;
};

}  // namespace seamline::output

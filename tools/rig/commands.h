// The subcommands that work on a rig file. Each throws if it fails.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "seamline/rig.h"

namespace seamline::commands {

struct RigFiles {
  std::vector<std::string> files;
  std::string size;  ///< "1920x1080", or empty.
  ImportHints hints;

  [[nodiscard]] std::vector<std::filesystem::path> paths() const {
    return {files.begin(), files.end()};
  }
  [[nodiscard]] Rig read() const;
};

struct Check {
  RigFiles rig;
  bool json = false;
  std::string picture;  ///< A PNG file to draw the coverage in, or empty.
};

struct Convert {
  RigFiles rig;
  std::string output;
  Rotation look;  ///< What becomes straight ahead.
};

struct Project {
  RigFiles rig;
  int camera = 0;
  bool reverse = false;
};

void run(const Check& options);
void run(const Convert& options);
void run(const Project& options);

}  // namespace seamline::commands

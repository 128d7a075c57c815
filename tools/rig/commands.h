// The subcommands that work on a rig file. Each throws if it fails.
#pragma once

#include <filesystem>
#include <optional>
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
  Rotation look;             ///< What becomes straight ahead.
  std::vector<double> down;  ///< The way down, in the rig's axes; or empty.
  std::optional<double> ground;
};

struct Project {
  RigFiles rig;
  int camera = 0;
  bool reverse = false;
  bool angles = false;  ///< Even for a rig that looks at the ground.
};

void run(const Check& options);
void run(const Convert& options);
void run(const Project& options);

}  // namespace seamline::commands

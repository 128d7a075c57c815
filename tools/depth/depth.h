// `seamline depth`: from two cameras to depth pictures, lossless video or a point cloud.
#pragma once

#include <string>
#include <vector>

#include "tools/rig/commands.h"

namespace seamline::depth {

struct Options {
  commands::RigFiles rig;
  std::vector<std::string> cameras;  ///< Left and right, or one that holds both.
  std::string output;
  std::string picture;  ///< Optional, as is the next.
  std::string camera_info;
  std::vector<int> pair;
  std::vector<std::string> properties;  ///< For stereossd, as "name=value".
  double seconds = 0;
  bool quiet = false;
};

/// Returns the exit status. Throws if it fails.
int run(Options options);

}  // namespace seamline::depth

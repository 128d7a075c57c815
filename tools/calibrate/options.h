// The command line of `seamline calibrate`.
#pragma once

#include <glib.h>

#include <filesystem>
#include <string>
#include <vector>

namespace seamline::calibration {

struct Options {
  std::vector<std::string> inputs;
  std::filesystem::path output;
  std::filesystem::path preview;
  std::string old_rig;
  std::vector<std::string> intrinsics;
  std::string ground;
  std::string lens;
  double fov = 0;
  int frames = 6;
  gboolean sync = FALSE;
  gboolean level = TRUE;
};

Options parse_options(int argc, char** argv);

/// Throws if they do not go together, or if an output cannot be written. Call it before the work,
/// so that none is lost.
void check_options(const Options& options);

}  // namespace seamline::calibration

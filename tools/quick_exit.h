#pragma once

#include <cstdio>
#include <cstdlib>

namespace seamline::commands {

/// Ends the program without the libraries' exit handlers. NVIDIA's decoders open its EGL driver,
/// whose handler frees what a GStreamer thread still uses as it ends, and that crashes now and
/// then.
[[noreturn]] inline void exit_quickly(int status) {
  std::fflush(nullptr);
  std::quick_exit(status);
}

}  // namespace seamline::commands

// A recording that runs for hours, as a row of files that each play by themselves.
#pragma once

#include <filesystem>

#include "tools/output/destination.h"
#include "tools/output/live_output.h"

namespace seamline::output {

struct Segments {
  struct File {
    Destination destination;
    std::shared_ptr<void> claim;  ///< Is held while the file is written.
  };

  std::filesystem::path folder;
  std::chrono::duration<double> length;
  std::function<File()> next_file;
};

/// A LiveOutput's writer. Each file starts with a key frame, where the one before it ends.
void record_segments(const Segments& segments, LiveOutput::Attempt& attempt);

}  // namespace seamline::output

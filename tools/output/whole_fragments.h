#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/output/recording_file.h"

namespace seamline::output {

/// Writes an MP4 file so that a player never finds a fragment whose frames are missing, wherever
/// the writing stops. A fragment's index, its `moof` box, is a `free` box until its `mdat` is
/// whole.
class WholeFragments {
 public:
  /// `bytes` are one of mp4mux's buffers.
  void write(RecordingFile& file, std::uint64_t place, std::string_view bytes);

 private:
  std::optional<std::uint64_t> index_;  ///< The place of the one that is hidden.
  std::optional<std::uint64_t> end_;    ///< Of its fragment, once that is known.
};

}  // namespace seamline::output

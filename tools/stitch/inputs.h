// What the command knows of its cameras.
#pragma once

#include <atomic>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "gst/gobject/owned.h"
#include "tools/stitch/console.h"

namespace seamline::stitch {

/// All that the cameras read.
std::vector<std::filesystem::path> local_files(const std::vector<std::string>& cameras);

/// Follows the frames that reach a stitchmask, since decoders pass over damage without a word.
class CameraWatch {
 public:
  /// Must outlive the pipeline's streaming.
  void watch(GstElement* stitch, const std::vector<std::string>& cameras);

  /// Warns of a camera that the message says is lost.
  void see(GstMessage* message, Console& console) const;
  /// The names of those that have given no frame.
  [[nodiscard]] std::vector<std::string> silent_cameras() const;
  /// Whether one is a pipe, or a stream of no stated length. Known from the first frame on.
  [[nodiscard]] bool has_unrepeatable_input() const;
  void warn_of_damage(Console& console) const;

 private:
  struct Stream {
    std::string name;
    std::filesystem::path file;  ///< Empty if it has none.
    gst::Owned<GstPad> pad;
    std::atomic<std::uint64_t> frames = 0;
    std::atomic<std::uint64_t> damaged = 0;
  };

  std::deque<Stream> streams_;
};

}  // namespace seamline::stitch

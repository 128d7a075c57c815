// Recordings that hold more than one camera: in several tracks, or in Insta360's pairs of files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/rig/recordings/lens_files.h"

namespace seamline::gst {

/// A file, and one of its video tracks, from 1.
struct VideoTrack {
  std::filesystem::path file;
  int number = 1;
};

/// Where a track is stored: a pair's second file counts as the second track of its first.
VideoTrack stored_track(const VideoTrack& track);

/// The same inputs, with a URI for each track of a local recording that has several. One that names
/// a track, or whose other lens is named too, stays as it is, and so does one that cannot be read.
std::vector<std::string> split_into_tracks(const std::vector<std::string>& inputs);

}  // namespace seamline::gst

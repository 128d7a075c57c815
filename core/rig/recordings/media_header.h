// What a rig needs from the header of a video or a picture. GStreamer's demuxers pass on no 360
// tags, and libseamline has no GStreamer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <istream>
#include <optional>

#include "core/rig/recordings/sphere_tags.h"

namespace seamline::recordings {

/// A header that is damaged gives what comes before the damage.
struct MediaHeader {
  int width = 0;  ///< Of the first video track, as it is stored.
  int height = 0;
  int video_tracks = 0;  ///< A picture has one.
  bool is_still = false;
  std::optional<SphereTags> sphere;
  bool has_loose_end = false;  ///< Bytes that no player reads follow a whole MP4 movie.

  /// Counts a track. True for the first.
  bool add_track(std::uint64_t across, std::uint64_t down) {
    constexpr std::uint64_t past_every_limit = 1 << 24;
    if (video_tracks++ > 0) return false;
    width = static_cast<int>(std::min(across, past_every_limit));
    height = static_cast<int>(std::min(down, past_every_limit));
    return true;
  }
};

/// The most bytes of one tag that are read.
inline constexpr std::uint64_t largest_tag = 4 << 20;

// Each gives nothing for a file of another kind.

/// MP4 and QuickTime.
std::optional<MediaHeader> read_movie_header(std::istream& file);
/// Matroska and WebM.
std::optional<MediaHeader> read_matroska_header(std::istream& file);
/// JPEG, PNG and TIFF.
std::optional<MediaHeader> read_picture_header(std::istream& file);

}  // namespace seamline::recordings

#include "gst/input/video_tracks.h"

#include <algorithm>

#include "gst/input/chapter.h"
#include "gst/input/chapter_list.h"
#include "gst/input/location.h"
#include "seamline/error.h"

namespace seamline::gst {
namespace {

/// Previews are of another kind than the first track.
std::vector<int> tracks_in(const std::filesystem::path& path) try {
  const std::filesystem::path file = has_chapters(path) ? list_chapters(path).files[0] : path;
  if (std::error_code unknown; !is_regular_file(file, unknown)) return {};
  if (other_lens_of(file)) return {1, 2};
  const std::vector<std::string> kinds = Chapter({file}).video_kinds();
  std::vector<int> numbers;
  for (int i = 0; i < std::ssize(kinds); ++i) {
    if (kinds[i] == kinds[0]) numbers.push_back(i + 1);
  }
  return numbers;
} catch (const Error&) {
  return {};
}

}  // namespace

VideoTrack stored_track(const VideoTrack& track) {
  const auto other = track.number == 2 ? other_lens_of(track.file) : std::nullopt;
  return other ? VideoTrack{*other} : track;
}

std::vector<std::string> split_into_tracks(const std::vector<std::string>& inputs) {
  std::vector<std::string> split;
  for (const std::string& input : inputs) {
    const Location location(input);
    const auto other = other_lens_of(location.local_path());
    const bool is_settled =
        location.track() || (other && std::ranges::any_of(inputs, [&](const std::string& named) {
                               std::error_code unknown;
                               return equivalent(Location(named).local_path(), *other, unknown);
                             }));
    const std::vector<int> tracks =
        is_settled ? std::vector<int>() : tracks_in(location.local_path());
    if (tracks.size() < 2) {
      split.push_back(input);
      continue;
    }
    const Location first(other ? std::min(*other, location.local_path()) : location.local_path());
    for (const int track : tracks) split.push_back(first.uri() + "#track=" + std::to_string(track));
  }
  return split;
}

}  // namespace seamline::gst

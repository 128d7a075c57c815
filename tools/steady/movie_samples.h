// The samples of an MP4 track of metadata.
#pragma once

#include <functional>
#include <istream>
#include <string_view>

namespace seamline::steady {

struct MovieSample {
  double time = 0;  ///< Seconds, after the track's edit list.
  double duration = 0;
  std::string_view bytes;
};

/// Gives those of the first track whose sample entry has this type, or returns false. It holds a
/// few pages of the tables at a time, and throws if they are damaged. Fragments are not read.
bool read_movie_samples(std::istream& file, std::string_view entry_type,
                        const std::function<void(const MovieSample&)>& on_sample);

}  // namespace seamline::steady
